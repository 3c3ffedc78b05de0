#include "src/planner/probed_partitions.h"

#include "src/planner/custom_path.h"
#include "src/planner/path_walk.h"

extern "C" {
#include "optimizer/pathnode.h"
}

namespace pg_gpu {
namespace {

// The same path, if it has no GpuScan.
Path* with_sequential_scans(PlannerInfo* root, Path* path) {
    if (is_gpu_path(path)) return create_seqscan_path(root, path->parent, nullptr, 0);
    if (!IsA(path, AppendPath)) return path;
    List* branches = NIL;
    bool differs = false;
    for (Path* branch : each<Path>(as<AppendPath>(path)->subpaths)) {
        Path* sequential = with_sequential_scans(root, branch);
        differs = differs || sequential != branch;
        branches = lappend(branches, sequential);
    }
    return differs ? &create_append_path(root, path->parent, branches, NIL, NIL, nullptr, 0, false, -1)->path : path;
}

}  // namespace

EVERY_QUERY void keep_sequential_scans(PlannerInfo* root, RelOptInfo* partition) {
    if (partition->reloptkind != RELOPT_OTHER_MEMBER_REL ||
        (partition->joininfo == NIL && !partition->has_eclass_joins))
        return;
    Path* cheapest = as<Path>(cheapest_plain_path(partition));
    Path* sequential = cheapest != nullptr ? with_sequential_scans(root, cheapest) : nullptr;
    if (sequential != cheapest) partition->pathlist = lappend(partition->pathlist, sequential);
}

}  // namespace pg_gpu
