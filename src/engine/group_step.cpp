#include "src/engine/group_step.h"

#include "src/engine/aggregation.h"
#include "src/engine/dimension_keys.h"
#include "src/engine/keys.h"
#include "src/engine/passes.h"

extern "C" {
#include "utils/fmgroids.h"
}

namespace pg_gpu {
namespace {

bool counts_rows(const QueryNode::Computed& aggregate) {
    return as<Aggref>(aggregate.expression)->aggfnoid == F_COUNT_ &&
           as<Aggref>(aggregate.expression)->aggfilter == nullptr;
}

Flow count_rows(Engine& engine, Flow& flow, const QueryNode::Group& group) {
    engine.settle(flow);
    Flow result = engine.flow_over(1);
    for (const QueryNode::Computed& aggregate : group.aggregates)
        result.columns.set(aggregate.column, integer_term(flow.rows));
    return result;
}

// Whether the node's rows may be in an order that the query relies on.
bool may_be_ordered(const QueryNode& node) {
    const auto* join = std::get_if<QueryNode::Join>(&node.work);
    if (join != nullptr && join->kind != QueryNode::Join::kSingle && join->kind != QueryNode::Join::kMark) return false;
    if (std::holds_alternative<QueryNode::Scan>(node.work) || std::holds_alternative<QueryNode::Append>(node.work))
        return false;
    return node.inputs.empty() || std::holds_alternative<QueryNode::Sort>(node.work) || may_be_ordered(*node.inputs[0]);
}

// Nothing if it has given up for want of memory.
std::optional<Flow> group_at_once(Engine& engine, Flow flow, const QueryNode::Group& group, const KeyTerms& keys,
                                  double expected, bool may_give_up) {
    Flow& rows = *make<Flow>(std::move(flow));
    if (!keys.empty()) engine.settle(rows);
    Aggregation aggregation(engine, rows, group.aggregates, keys.empty() ? Coverage::kAllRows : Coverage::kGroups);
    Groups groups(engine, rows, keys, expected, aggregation.values(), may_give_up);
    if (groups.has_given_up) return std::nullopt;
    aggregation.add_results(groups, groups.firsts.columns);
    return groups.firsts;
}

// Only trying tells how many groups there are. So the first pass takes all, and each that gives up is divided.
Flow group_in_passes(Engine& engine, const Flow& flow, const QueryNode& node, const KeyTerms& keys) {
    const auto& group = std::get<QueryNode::Group>(node.work);
    Passes passes(engine, node.outputs);
    uint32_t width = Passes::kShares;
    for (uint32_t first = 0; first < Passes::kShares;) {
        engine.device.begin_pass();
        const std::optional<Flow> groups = group_at_once(engine, passes.rows_in(flow, keys, first, width), group, keys,
                                                         node.rows * width / Passes::kShares, width > 1);
        if (groups && width == Passes::kShares) {
            engine.device.keep_pass();
            return *groups;
        }
        if (groups) {
            passes.keep(*groups, may_be_ordered(*node.inputs[0]) ? groups->position() : nullptr);
            first += width;
        } else {
            width /= 2;
        }
        engine.device.end_pass();
    }
    return passes.result();
}

}  // namespace

Flow group_rows(Engine& engine, Flow flow, const QueryNode& node) {
    const auto& group = std::get<QueryNode::Group>(node.work);
    // Grouping by keys passes over the rows more than once, and is slow on tiles that are nearly empty.
    constexpr uint64_t kSparse = 16;
    if (group.keys.empty() && std::ranges::all_of(group.aggregates, counts_rows))
        return count_rows(engine, flow, group);
    group.keys.empty() ? engine.narrow(flow) : engine.settle(flow);
    if (!group.keys.empty() && kSparse * flow.rows < uint64_t{flow.tiles.count - 1} * kTileRows)
        flow = engine.materialize(flow, node.inputs[0]->outputs);
    const KeyTerms keys = with_numbered_dimensions(engine, flow, keys_of(engine, flow, group.keys));
    // A row may be a group of its own, with four cells of a hash table.
    const uint64_t most_bytes =
        uint64_t{flow.rows} * 4 * sizeof(uint64_t) * 2 * (1 + keys.size() + group.aggregates.size());
    if (!keys.empty() && most_bytes > engine.device.room()) return group_in_passes(engine, flow, node, keys);
    return group_at_once(engine, flow, group, keys, node.rows, false).value_or(flow);
}

}  // namespace pg_gpu
