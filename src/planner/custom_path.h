// Paths that scan a table on a device, and the plans that they become.
#pragma once

#include "src/planner/clause_split.h"
#include "src/planner/partition_set.h"

namespace pg_gpu {

bool is_gpu_path(const Path* path);

// An extension that plans its own scan may keep rows outside the heap, as in compressed form.
bool has_foreign_path(const RelOptInfo* table);

// Null if a device can scan the table, and otherwise why it cannot.
const char* why_not_scannable(const RelOptInfo* table, const RangeTblEntry* entry);

// Whether the planner may offer a device's paths at all, and if not why.
const char* why_not_offloading();

// Both paths of one scan. `partial` is null if it cannot be parallel.
struct ScanPaths {
    Path* whole;
    Path* partial;
};

// `top_rows` and `partitions` may be null. Both paths are null if the device cannot keep the top rows, or without them
// can run no clause.
ScanPaths table_paths(PlannerInfo* root, RelOptInfo* table, const TopRowsGoal* top_rows,
                      const PartitionSet* partitions);

}  // namespace pg_gpu
