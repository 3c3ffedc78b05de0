#include "src/planner/join_path.h"

#include "src/compiler/finishing.h"
#include "src/node_walk.h"
#include "src/planner/custom_path.h"
#include "src/planner/explanation.h"
#include "src/planner/scan_path.h"
#include "src/planner/statement.h"
#include "src/runtime/settings.h"

extern "C" {
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
}

namespace pg_gpu {
namespace {

// A filter that passes more than this is not worth reading the keys for.
constexpr double kMaxSelectivity = 0.5;

set_join_pathlist_hook_type next_hook = nullptr;

struct HashClauses {
    List* all = NIL;
    const Var* column = nullptr;  // of the large side, for the most selective filter
    double selectivity = 2;
};

HashClauses find_hash_clauses(PlannerInfo* root, const RelOptInfo* large, const RelOptInfo* small,
                              const List* clauses) {
    HashClauses found;
    for (RestrictInfo* clause : each<RestrictInfo>(clauses)) {
        if (!clause->can_join || !OidIsValid(clause->hashjoinoperator)) continue;
        const bool large_first =
            bms_is_subset(clause->left_relids, large->relids) && bms_is_subset(clause->right_relids, small->relids);
        const bool small_first =
            bms_is_subset(clause->left_relids, small->relids) && bms_is_subset(clause->right_relids, large->relids);
        const OpExpr& test = *as<OpExpr>(clause->clause);
        const Oid equality = large_first ? test.opno : get_commutator(test.opno);
        if ((!large_first && !small_first) || !OidIsValid(equality)) continue;
        found.all = lappend(found.all, clause);
        const Node* own = without_relabeling(each(test.args)[large_first ? 0 : 1]);
        const Node* other = without_relabeling(each(test.args)[large_first ? 1 : 0]);
        if (!IsA(own, Var) || !IsA(other, Var) || !JoinKeys::can_filter(equality, test.inputcollid)) continue;
        const auto distinct = [&](const Node* key, double rows) {
            return estimate_num_groups(root, lappend(NIL, as<Node>(key)), rows, nullptr, nullptr);
        };
        const double selectivity = std::min(distinct(other, small->rows) / distinct(own, large->rows), 1.0);
        if (selectivity < found.selectivity) found = {found.all, as<Var>(own), selectivity};
    }
    return found;
}

void add_paths(PlannerInfo* root, RelOptInfo* join, RelOptInfo* large, RelOptInfo* small, JoinType type,
               JoinPathExtraData* extra) {
    if (next_hook != nullptr) next_hook(root, join, large, small, type, extra);
    Path* hashed = small->cheapest_total_path;
    if ((type != JOIN_INNER && type != JOIN_SEMI) || !settings.enable_join_filter || !enable_hashjoin ||
        large->reloptkind != RELOPT_BASEREL || large->rtekind != RTE_RELATION || hashed == nullptr ||
        hashed->param_info != nullptr || !bms_is_empty(join->lateral_relids) || is_small_or_indexed(root, large) ||
        (settings.force && type == JOIN_INNER && small->rows > large->rows) || why_not_offloading() != nullptr) {
        return;
    }
    const HashClauses clauses = find_hash_clauses(root, large, small, extra->restrictlist);
    if (clauses.column == nullptr || (clauses.selectivity > kMaxSelectivity && !settings.force)) return;
    // Each pair of inputs costs PostgreSQL the same, however many partitions they have, but here each has a path made.
    const char* refusal = small->rows > limits::kJoinKeys.most ? limits::kJoinKeys.refusal
                          : !limits::kJoinFilterScans.allows(statement_state.join_filter_scans)
                              ? limits::kJoinFilterScans.refusal
                              : nullptr;
    if (refusal != nullptr) return Explanation::note_refusal(root, large, ScanPlan::kJoinFilter, refusal);
    const ScanPaths scans = tree_paths(root, large,
                                       {.kind = ScanPlan::kJoinFilter,
                                        .expressions = lappend(NIL, as<Var>(clauses.column)),
                                        .selectivity = clauses.selectivity});
    const auto join_on = [&](Path* scan) -> Path* {
        JoinCostWorkspace costs;
        initial_cost_hashjoin(root, &costs, type, clauses.all, scan, hashed, extra, false);
        if (costs.numbatches > 1) return nullptr;
        return &create_hashjoin_path(root, join, type, &costs, extra, scan, hashed, false, extra->restrictlist, nullptr,
                                     clauses.all)
                    ->jpath.path;
    };
    Path* whole = scans.whole != nullptr ? join_on(scans.whole) : nullptr;
    if (whole == nullptr) return;
    // Other join orders are yet to add their paths, so a forced one has to be cheapest as well as alone.
    if (settings.force) {
        join->pathlist = join->partial_pathlist = NIL;
        whole->total_cost = whole->startup_cost = 0;
    }
    add_path(join, whole);
    const bool is_parallel = scans.partial != nullptr && join->consider_parallel && hashed->parallel_safe;
    if (Path* partial = is_parallel ? join_on(scans.partial) : nullptr) add_partial_path(join, partial);
}

}  // namespace

void install_join_hook() { next_hook = std::exchange(set_join_pathlist_hook, add_paths); }

}  // namespace pg_gpu
