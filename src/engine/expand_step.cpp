#include "src/engine/expand_step.h"

#include "src/compiler/arrays.h"
#include "src/compiler/term_forms.h"
#include "src/engine/host_calls.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

using Set = QueryNode::Set;

// What a row has of one set.
struct Members {
    Members(Engine& engine, Flow& flow, const Set& given) : set(given) {
        if (set.kind == Set::kOnHost) {
            const HostSets sets = sets_on_host(engine, flow, set.expression);
            values = sets.values;
            source = sets.first;
            count = sets.count;
            return;
        }
        source = engine.term_of(set.expression, flow);
        const Primitive length = set.kind == Set::kArray ? op<cardinality> : op<json_length>;
        count = or_else(set.kind == Set::kCopies ? source : operation_term(length, {source}, Shape::any_integer()),
                        integer_term(0));
    }

    // These are its source and count, in the flow that has the index.
    [[nodiscard]] const Term* at(const Term* own_source, const Term* own_count, const Term* index) const {
        if (set.kind == Set::kOnHost)
            return values.gather(0, only_if(compared(index, kLess, own_count), plus(own_source, index)));
        if (set.kind == Set::kArray) {
            const Oid type = get_base_element_type(exprType(set.expression));
            return operation_term(op<array_item>, {own_source, index}, shape_of_type(type),
                                  bits_as<int64_t>(element_type(type)));
        }
        const Term* element = operation_term(op<json_element>, {own_source, index}, shape_of_type(JSONBOID));
        if (set.kind == Set::kJson) return document_term(element);
        return make<Term>(
            Term{Term::Operation{op<json_to_text>, InvalidOid, 0, {}}, {element}, shape_of_type(TEXTOID), true});
    }

    const Set& set;
    const Term* source;
    const Term* count;
    StoredRows values;  // from the host
};

}  // namespace

Copies::Copies(Engine& engine, Flow& rows, const Term* count, const Limit& limit) {
    uint32_t total = 0;
    const StoredRows starts = engine.sum_prefixes(rows, count, total);
    if (!limit.allows(total / std::max(rows.rows, 1U))) engine.device.fail(limit.refusal);
    flow = engine.flow_over(total);
    const Term* later = search_term(starts.columns[0], starts.rows, flow.position(), true);
    row = engine.store(flow, {up_to(plus(later, -1), rows.rows)}).gather(0, flow.position());
    index = up_to(minus(flow.position(), starts.gather(0, row)), total);
}

Flow expand_rows(Engine& engine, Flow input, const QueryNode::Expand& expand, std::span<const ColumnId> columns) {
    engine.settle(input);
    Terms terms = input.columns.of(columns);
    Vector<Members> sets;
    for (const Set& set : expand.sets) {
        const Members& members = sets.emplace_back(engine, input, set);
        terms.insert(terms.end(), {members.source, members.count});
    }
    const StoredRows stored = engine.store(input, terms);
    Flow rows = engine.flow_over(stored.rows);
    const Term* longest = integer_term(0);
    for (size_t i = 0; i < sets.size(); ++i)
        longest = greatest_of(longest, stored.gather(columns.size() + 2 * i + 1, rows.position()));
    auto [flow, row, index] = Copies(engine, rows, longest);
    for (size_t i = 0; i < columns.size(); ++i) flow.columns.set(columns[i], stored.gather(i, row));
    for (size_t i = 0; i < sets.size(); ++i) {
        const size_t own = columns.size() + 2 * i;
        if (sets[i].set.kind != Set::kCopies)
            flow.columns.set(sets[i].set.column,
                             sets[i].at(stored.gather(own, row), stored.gather(own + 1, row), index));
    }
    flow.columns.set(expand.ordinality, up_to(plus(index, 1), flow.rows));
    return flow;
}

}  // namespace pg_gpu
