// Offers the planner a GpuScan for each table that it can serve, with top rows if the query has a use for them.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

// Whether the table is so small, or an index so good, that a scan would be over before a device could answer.
// It spares short queries the rest of the planning.
bool is_small_or_indexed(const PlannerInfo* root, const RelOptInfo* table);

void install_planner_hooks();

}  // namespace pg_gpu
