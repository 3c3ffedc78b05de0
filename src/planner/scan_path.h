// Offers the planner a GpuScan for each table that it can serve.
#pragma once

namespace pg_gpu {

void install_planner_hooks();

}  // namespace pg_gpu
