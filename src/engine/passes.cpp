#include "src/engine/passes.h"

#include "src/compiler/term_forms.h"
#include "src/engine/sorting.h"

extern "C" {
#include "nodes/nodeFuncs.h"
}

namespace pg_gpu {

uint32_t Passes::width_for(double bytes, size_t room) {
    const double affordable = kShares * static_cast<double>(room) / std::max(bytes, 1.0);
    return std::bit_floor(static_cast<uint32_t>(std::clamp<double>(affordable, 1, kShares)));
}

Flow Passes::rows_in(Flow flow, const KeyTerms& keys, uint32_t first, uint32_t width) const {
    if (width == kShares) return flow;
    // Another seed than the tables', or a pass would use only some of their buckets.
    const Term* hash = integer_term(static_cast<int64_t>(~engine_.seed));
    for (const KeyTerm& key : keys) hash = key.mixed_into(hash);
    const Term* share =
        integer_operation(op<bitwise_and>, or_else(hash, integer_term(0)), integer_term(kShares - width));
    flow.add_clause(compared(share, kEqual, integer_term(first)));
    return flow;
}

void Passes::keep(Flow flow, const Term* place) {
    Engine::Piece piece{&flow, {}};
    // Any string may lie in the pass's memory.
    for (const ColumnId column : outputs_) {
        const TypeLayout layout = TypeLayout::of(exprType(engine_.plan.origin_of(column)));
        piece.terms.push_back(to_be_copied(flow.columns[column], layout));
    }
    if (place != nullptr) piece.terms.push_back(place);
    engine_.settle(flow);
    engine_.device.outside_pass([&] { results_.push_back(engine_.store({&piece, 1})); });
}

Flow Passes::result() {
    Flow flow = engine_.flow_over(results_, outputs_);
    if (results_.front().columns.size() == outputs_.size()) return flow;
    const std::array keys{rising(source_term(outputs_.size(), Shape::integers(0, UINT32_MAX), false))};
    SortedRows sorted = sort_terms(engine_, flow, flow.columns.of(outputs_), keys);
    for (size_t i = 0; i < outputs_.size(); ++i) sorted.flow.columns.set(outputs_[i], sorted.term(i));
    return sorted.flow;
}

}  // namespace pg_gpu
