// Keeps a nested loop able to probe partitions by their indexes when some have none.
//
// It can only if each of the others has a path that takes the join's parameters, which a GpuScan does not.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

// If GpuScans displaced the sequential scans of a partition, or of those below it, puts them back as its last choice.
void keep_sequential_scans(PlannerInfo* root, RelOptInfo* partition);

}  // namespace pg_gpu
