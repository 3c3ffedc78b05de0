#include "src/planner/scan_security.h"

namespace pg_gpu {
namespace {

// It may say yes of a subquery that only stands beside such a view.
bool is_behind_barrier(const PlannerInfo* root) {
    for (root = root->parent_root; root != nullptr; root = root->parent_root) {
        for (const RangeTblEntry* entry : each<RangeTblEntry>(root->parse->rtable)) {
            if (entry->security_barrier) return true;
        }
    }
    return false;
}

}  // namespace

void note_hidden_rows(const PlannerInfo* root, const ClauseSplit& split, ScanPlan& plan) {
    const Index hiding_levels = is_behind_barrier(root) ? UINT_MAX : root->qual_security_level;
    plan.has_security_clauses = root->qual_security_level > 0;
    plan.hides_rows = hiding_levels > 0;
    plan.passes_hidden_rows = split.lowest_host_level < hiding_levels;
}

}  // namespace pg_gpu
