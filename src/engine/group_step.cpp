#include "src/engine/group_step.h"

#include "src/engine/aggregation.h"
#include "src/engine/dimension_keys.h"
#include "src/engine/keys.h"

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

}  // namespace

Flow group_rows(Engine& engine, Flow flow, const QueryNode::Group& group, double expected_groups,
                std::span<const ColumnId> needed) {
    // Grouping by keys passes over the rows more than once, and is slow on tiles that are nearly empty.
    constexpr uint64_t kSparse = 16;
    if (group.keys.empty() && std::ranges::all_of(group.aggregates, counts_rows))
        return count_rows(engine, flow, group);
    group.keys.empty() ? engine.narrow(flow) : engine.settle(flow);
    if (!group.keys.empty() && kSparse * flow.rows < uint64_t{flow.tiles.count - 1} * kTileRows)
        flow = engine.materialize(flow, needed);
    const KeyTerms keys = with_numbered_dimensions(engine, flow, keys_of(engine, flow, group.keys));
    Aggregation aggregation(engine, flow, group.aggregates, keys.empty() ? Coverage::kAllRows : Coverage::kGroups);
    Groups groups(engine, flow, keys, expected_groups, aggregation.values());
    aggregation.add_results(groups, groups.firsts.columns);
    return groups.firsts;
}

}  // namespace pg_gpu
