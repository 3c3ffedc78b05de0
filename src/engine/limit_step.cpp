#include "src/engine/limit_step.h"

#include "src/compiler/term_forms.h"
#include "src/engine/keys.h"
#include "src/engine/runs.h"

namespace pg_gpu {

KeptRows KeptRows::of(Engine& engine, const QueryNode::Limit& limit) {
    const auto bound = [&](const Node* expression, uint64_t otherwise) -> uint64_t {
        const std::optional<NullableDatum> value =
            expression != nullptr ? engine.constants.value_of(expression) : NullableDatum{0, true};
        if (!value || (!value->isnull && DatumGetInt64(value->value) < 0))
            engine.device.fail("its LIMIT or OFFSET raises an error");
        return value && !value->isnull && engine.device.is_working() ? DatumGetInt64(value->value) : otherwise;
    };
    const uint64_t first = bound(limit.offset, 0);
    return {first, first + bound(limit.count, INT64_MAX)};
}

Flow limit_rows(Engine& engine, Flow flow, KeptRows kept, std::span<const ColumnId> outputs) {
    engine.settle(flow);
    const auto end = static_cast<uint32_t>(std::min<uint64_t>(kept.end, flow.rows));
    const auto first = static_cast<uint32_t>(std::min<uint64_t>(kept.first, end));
    if (first == 0 && end == flow.rows) return flow;
    const Term* ordinal = flow.ordinal();
    const Engine::Piece piece{&flow, flow.columns.of(outputs),
                              only_if(compared(ordinal, kLess, integer_term(end)), ordinal)};
    return engine.flow_over(engine.store({&piece, 1}, end).slice(first, end - first), outputs);
}

Flow limit_runs(Engine& engine, Flow input, const QueryNode::Limit& limit, KeptRows kept,
                std::span<const ColumnId> columns) {
    Flow flow = engine.materialize(input, columns);
    KeyTerms keys;
    if (limit.binding != nullptr) keys.push_back({engine.term_of(limit.binding, flow), KeyForm::kInteger});
    const Term* start = Runs(engine, flow, keys).first;
    for (const QueryNode::GroupKey& key : limit.ties) keys.push_back(key_of(engine, flow, key));
    const Term* place = limit.ties.empty() ? flow.position() : Runs(engine, flow, keys).first;
    const auto bound = [&](uint64_t rows) {
        return integer_term(static_cast<int64_t>(std::min<uint64_t>(rows, flow.rows)));
    };
    flow.add_clause(compared(minus(place, start), kLess, bound(kept.end > kept.first ? kept.end : 0)));
    if (kept.first > 0) flow.add_clause(compared(minus(flow.position(), start), kGreater | kEqual, bound(kept.first)));
    return flow;
}

}  // namespace pg_gpu
