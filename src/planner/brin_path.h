// Finds a BRIN index by which a scan can skip pages that it would have to stream.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"
}

namespace pg_gpu {

// Null unless the planner has kept a bitmap scan of one, which it does if that beats reading the whole table.
IndexPath* find_brin_path(const RelOptInfo* table);

// A GpuScan's child is planned as a bitmap heap scan, of which it keeps only the index's part.
Path* brin_child_path(PlannerInfo* root, RelOptInfo* table, IndexPath* index);
Plan* brin_child_plan(Plan* planned);

}  // namespace pg_gpu
