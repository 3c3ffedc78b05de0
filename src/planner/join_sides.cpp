#include "src/planner/join_sides.h"

#include "src/planner/plan_walk.h"

namespace pg_gpu {
namespace {

// The part of a child's gap that is in one of its parent's costs.
Cost gap_within(Cost cost, const Plan& child, CostGap gap) {
    if (cost < child.startup_cost) return 0;
    if (cost >= child.total_cost) return gap.total;
    return std::lerp(gap.startup, gap.total, (cost - child.startup_cost) / (child.total_cost - child.startup_cost));
}

CostGap order_sides(const Plan* plan, std::span<const ReplacedScan> scans) {
    check_stack_depth();
    if (plan == nullptr) return {};
    if (IsA(plan, CustomScan)) {
        if (const auto scan = std::ranges::find(scans, plan, &ReplacedScan::plan); scan != scans.end())
            return scan->gap;
    }
    CostGap own;
    Vector<CostGap> gaps;
    for (const Plan* child : children_of(plan)) {
        gaps.push_back(order_sides(child, scans));
        own.startup += gap_within(plan->startup_cost, *child, gaps.back());
        own.total += gap_within(plan->total_cost, *child, gaps.back());
    }
    if (IsA(plan, HashJoin)) {
        Cost& outer = plan->lefttree->startup_cost;
        const Cost built = plan->righttree->total_cost;
        const bool is_outer_first = outer + gaps[0].startup < built + gaps[1].total;
        if (is_outer_first != (outer < built)) outer = is_outer_first ? 0 : built;
    }
    return own;
}

}  // namespace

void keep_order_of_join_sides(const PlannedStmt& statement, std::span<const ReplacedScan> scans) {
    order_sides(statement.planTree, scans);
    for (const Plan* subquery : each<Plan>(statement.subplans)) order_sides(subquery, scans);
}

}  // namespace pg_gpu
