// Offers the planner a GpuAggregate, under PostgreSQL's own Aggregate node, for grouping and DISTINCT over one table.
#pragma once

namespace pg_gpu {

void install_aggregate_hook();

}  // namespace pg_gpu
