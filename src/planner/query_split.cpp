#include "src/planner/query_split.h"

#include "src/executor/query_node.h"
#include "src/planner/lowering.h"
#include "src/planner/plan_walk.h"
#include "src/planner/pruning.h"

extern "C" {
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
}

namespace pg_gpu {
namespace {

constexpr size_t kLongestChain = 8;  // each link means lowering the rest again

Plan** input_of(Plan* plan) { return IsA(plan, SubqueryScan) ? &as<SubqueryScan>(plan)->subplan : &plan->lefttree; }

// The host has no values for the subqueries, which the device runs.
bool can_stay_above(Plan* plan) {
    switch (nodeTag(plan)) {
    case T_Agg:
    case T_Group:
    case T_IncrementalSort:
    case T_Limit:
    case T_Material:
    case T_ModifyTable:
    case T_ProjectSet:
    case T_Result:
    case T_Sort:
    case T_SubqueryScan:
    case T_Unique:
    case T_WindowAgg: break;
    default: return false;
    }
    Plan* input = std::exchange(*input_of(plan), nullptr);
    List* initial_plans = std::exchange(plan->initPlan, NIL);
    const bool needs_subquery = has_subquery(plan);
    *input_of(plan) = input;
    plan->initPlan = initial_plans;
    return input != nullptr && !needs_subquery;
}

// A GpuScan does better with a query that only filters, even by a value that a subquery gives.
bool does_more_than_filter(const QueryNode& node) {
    if (const auto* join = std::get_if<QueryNode::Join>(&node.work))
        return join->kind != QueryNode::Join::kSingle || join->is_dependent;
    if (const auto* group = std::get_if<QueryNode::Group>(&node.work))
        return !group->keys.empty() || !group->aggregates.empty();
    return std::holds_alternative<QueryNode::Sort>(node.work) || std::holds_alternative<QueryNode::Window>(node.work);
}

bool is_of_use(const QueryPlan& plan) {
    return plan.any_node([](const QueryNode& node) { return std::holds_alternative<QueryNode::Scan>(node.work); }) &&
           plan.any_node(does_more_than_filter);
}

// Its scan tuple is the root's columns, from which the host computes the targets.
CustomScan* make_node(const QueryPlan& plan, const Plan* replaced, const Branch& branch, List* host_plans) {
    CustomScan* node = makeNode(CustomScan);
    node->methods = &kQueryPlanMethods;
    node->custom_plans = host_plans;
    node->scan.plan.plan_rows = replaced->plan_rows;
    node->scan.plan.plan_width = replaced->plan_width;
    node->scan.plan.plan_node_id = replaced->plan_node_id;
    const Vector<ColumnId>& columns = plan.root->outputs;
    for (const ColumnId column : columns) {
        const auto number = static_cast<AttrNumber>(list_length(node->custom_scan_tlist) + 1);
        node->custom_scan_tlist =
            lappend(node->custom_scan_tlist, makeTargetEntry(as<Expr>(plan.origin_of(column)), number, nullptr, false));
    }
    const auto over_tuple = [&](const auto& self, const Node* expression) -> Node* {
        if (!IsA(expression, Var))
            return with_children(expression, [&](const Node* child) { return self(self, child); });
        Var* variable = make<Var>(*as<Var>(expression));
        variable->varattno =
            static_cast<AttrNumber>(std::ranges::find(columns, variable->varattno) - columns.begin() + 1);
        return as<Node>(variable);
    };
    for (TargetEntry* entry : each<TargetEntry>(replaced->targetlist)) {
        TargetEntry* copy = flatCopyTargetEntry(entry);
        // An INSERT checks that the value of a dropped or generated column is a constant.
        if (!IsA(entry->expr, Const)) copy->expr = as<Expr>(over_tuple(over_tuple, branch.targets[entry->resno - 1]));
        node->scan.plan.targetlist = lappend(node->scan.plan.targetlist, copy);
    }
    plan.any_node([&](const QueryNode& step) {
        if (const auto* scan = std::get_if<QueryNode::Scan>(&step.work))
            node->custom_relids = bms_add_member(node->custom_relids, static_cast<int>(scan->entry));
        return false;
    });
    return node;
}

}  // namespace

QuerySplit QuerySplit::of(PlannedStmt& statement, QueryTraits traits) {
    QuerySplit split{};
    List* initial_plans = NIL;
    for (Plan** place = &statement.planTree;; place = input_of(*place)) {
        const bool is_insert = IsA(*place, ModifyTable);
        const bool needs_order = traits.has_order_by || std::ranges::any_of(split.chain, [](const Plan* link) {
                                     return !IsA(link, ModifyTable);
                                 });
        Lowering lowering(statement, traits.hides_rows, needs_order || traits.has_window, initial_plans);
        PlanBuilder& builder = lowering.builder;
        Branch branch = lowering.lower(*place);
        if (needs_order) builder.sort(branch);
        Bitmapset* needed = nullptr;
        for (const Node* target : branch.targets) needed = add_columns_of(needed, target);
        List* host_plans =
            builder.refusal() == nullptr ? prune_plan(builder, branch.node, needed, lowering.host_plans) : NIL;
        const bool is_lowered = builder.refusal() == nullptr;
        // A node that has become the host's rows may still have work for the device below it.
        if (is_lowered && !is_of_use(builder.plan) && host_plans == NIL) return split;
        if (is_lowered && is_of_use(builder.plan)) {
            split.plan = &builder.plan;
            split.node = make_node(builder.plan, *place, branch, host_plans);
            // From here on a link's cost is its own, without that of its input.
            for (Plan* link : split.chain) {
                link->initPlan = NIL;
                link->total_cost = std::max(link->total_cost - (*input_of(link))->total_cost, 0.0);
            }
            *place = &split.node->scan.plan;
            return split;
        }
        if (split.refusal == nullptr && !is_insert) split.refusal = builder.refusal();
        if (split.chain.size() == kLongestChain || !can_stay_above(*place)) return split;
        split.chain.push_back(*place);
        initial_plans = list_concat(initial_plans, (*place)->initPlan);
    }
}

}  // namespace pg_gpu
