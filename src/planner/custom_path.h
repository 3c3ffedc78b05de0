// Paths that scan a table, or a whole tree of partitions, on a device, and the plans that they become.
#pragma once

#include "src/planner/clause_split.h"

namespace pg_gpu {

// Whether it is a GpuScan or a GpuAggregate.
bool is_gpu_path(const Path* path);

// Null if a device can scan the table, and otherwise why it cannot.
const char* why_not_scannable(const RelOptInfo* table, const RangeTblEntry* entry);

// Whether the planner may offer a device's paths at all, and if not why.
const char* why_not_offloading();

// Both paths of one scan. `partial` is null if it cannot be parallel.
struct ScanPaths {
    Path* whole;
    Path* partial;
};

// The finish's expressions and target must be in terms of this table. Both paths are null if the device cannot
// do the finish.
ScanPaths table_paths(PlannerInfo* root, RelOptInfo* table, const Finish& finish);

// The same for a table and all its partitions or children. Both are null unless a device can scan every one.
ScanPaths tree_paths(PlannerInfo* root, RelOptInfo* top, const Finish& finish);

}  // namespace pg_gpu
