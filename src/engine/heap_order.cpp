#include "src/engine/heap_order.h"

#include "src/compiler/aggregate_calls.h"
#include "src/compiler/term_forms.h"
#include "src/engine/host_values.h"
#include "src/engine/sorting.h"

extern "C" {
#include "catalog/pg_type.h"
}

namespace pg_gpu {
namespace {

bool shows_order(const QueryNode::Computed& computed) {
    const std::optional<AggregateCall> aggregate = AggregateCall::of(as<Aggref>(computed.expression));
    return aggregate && aggregate->follows_input();
}

bool passes_on(const QueryPlan& plan, const QueryNode& node, const QueryNode::Scan& scan) {
    check_stack_depth();
    const QueryNode::Work& work = node.work;
    if (const auto* own = std::get_if<QueryNode::Scan>(&work)) return own == &scan;
    if (const auto* shared = std::get_if<QueryNode::Shared>(&work))
        return passes_on(plan, *plan.shared_trees[shared->tree], scan);
    // PostgreSQL runs these two as a subquery of each row.
    if (const auto* join = std::get_if<QueryNode::Join>(&work))
        return (join->kind == QueryNode::Join::kSingle || join->kind == QueryNode::Join::kMark) &&
               passes_on(plan, *node.inputs[0], scan);
    return !std::holds_alternative<QueryNode::Group>(work) && !std::holds_alternative<QueryNode::Sort>(work) &&
           std::ranges::any_of(node.inputs, [&](const QueryNode* input) { return passes_on(plan, *input, scan); });
}

}  // namespace

bool has_order_shown(const QueryPlan& plan, const QueryNode::Scan& scan) {
    return plan.any_node([&](const QueryNode& node) {
        const auto* group = std::get_if<QueryNode::Group>(&node.work);
        return group != nullptr && std::ranges::any_of(group->aggregates, shows_order) &&
               passes_on(plan, *node.inputs[0], scan);
    });
}

// Each resident page counts in one segment, so the segments span more pages only if they overlap.
bool may_interleave(const ScanMap& map) {
    uint64_t spanned = 0;
    for (const ScanMap::Resident& resident : map[map.residents])
        spanned += resident.last_block - resident.first_block + 1;
    return map.streamed_pages > 0 || spanned > map.end_block;
}

Flow in_heap_order(Engine& engine, Flow flow, std::span<const ColumnId> columns, std::span<const uint32_t> table_ends) {
    HostColumns ends(engine.device, INT8OID);
    for (const uint32_t end : table_ends) ends.add_value(pack(int64_t{end} * kTileRows));
    const StoredRows stored = ends.upload();
    const Term* position = flow.position();
    const std::array keys{rising(search_term(stored.columns[0], stored.rows, position, true)),
                          rising(table_term(op<locate_row>, {position}, Shape::any_integer(), flow.tiles))};
    SortedRows sorted = sort_terms(engine, flow, flow.columns.of(columns), keys);
    for (size_t i = 0; i < columns.size(); ++i) sorted.flow.columns.set(columns[i], sorted.term(i));
    return sorted.flow;
}

}  // namespace pg_gpu
