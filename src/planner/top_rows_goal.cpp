#include "src/planner/top_rows_goal.h"

#include "src/node_walk.h"
#include "src/planner/statement.h"
#include "src/runtime/settings.h"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
}

namespace pg_gpu {
namespace {

// Whether evaluating a LIMIT or OFFSET once more gives the same, in any process.
bool is_plain_bound(const Node* bound) {
    return !contain_mutable_functions(as<Node>(bound)) && !depends_on_executor(bound);
}

// Negative if something such as grouping comes between the table and the LIMIT, or there is none. The planner says the
// same of a parameter in a generic plan, which is taken for a page of results.
double limited_rows(const PlannerInfo* root) {
    constexpr double kRowsOfPage = 100;
    const Query& query = *root->parse;
    const bool is_direct = query.groupClause == NIL && query.groupingSets == NIL && query.distinctClause == NIL &&
                           !query.hasAggs && !query.hasWindowFuncs && !query.hasTargetSRFs && !root->hasHavingQual;
    const bool is_unknown =
        !IsA(query.limitCount, Const) || (query.limitOffset != nullptr && !IsA(query.limitOffset, Const));
    return root->limit_tuples < 0 && is_direct && is_unknown ? kRowsOfPage : root->limit_tuples;
}

}  // namespace

// Locking a row may still drop it.
std::optional<TopRowsGoal> top_rows_goal(PlannerInfo* root, const RelOptInfo* table) {
    const Query& query = *root->parse;
    if (!settings.enable_top_rows || query.sortClause == NIL || query.limitCount == nullptr || query.rowMarks != NIL ||
        limited_rows(root) < 0 || bms_membership(root->all_baserels) != BMS_SINGLETON ||
        !is_plain_bound(query.limitCount) || !is_plain_bound(query.limitOffset) ||
        may_be_volatile(root, as<Node>(root->processed_tlist))) {
        return std::nullopt;
    }
    if (table->reloptkind == RELOPT_OTHER_MEMBER_REL) {
        AppendRelInfo* link = root->append_rel_array[table->relid];
        std::optional<TopRowsGoal> goal = top_rows_goal(root, root->simple_rel_array[link->parent_relid]);
        if (!goal) return std::nullopt;
        // A branch of UNION ALL may have a collation other than the one that the sort uses.
        const Oid collation = exprCollation(each(goal->expressions).front());
        goal->expressions = as<List>(adjust_appendrel_attrs(root, as<Node>(goal->expressions), 1, &link));
        return exprCollation(each(goal->expressions).front()) == collation ? goal : std::nullopt;
    }
    SortGroupClause* order = each<SortGroupClause>(query.sortClause).front();
    Node* offset = query.limitOffset != nullptr ? query.limitOffset : as<Node>(makeNullConst(INT8OID, -1, InvalidOid));
    List* expressions = lappend(
        lappend(lappend(NIL, get_sortgroupclause_expr(order, root->processed_tlist)), query.limitCount), offset);
    return TopRowsGoal{.expressions = expressions,
                       .is_parallel_safe = is_parallel_safe(root, as<Node>(expressions)),
                       .rows = limited_rows(root),
                       .sort_operator = order->sortop,
                       .nulls_first = order->nulls_first};
}

}  // namespace pg_gpu
