// The GpuScan plan node: connects a TableScan to PostgreSQL's executor.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/extensible.h"
}

namespace pg_gpu {

extern const CustomScanMethods kScanPlanMethods;

void register_scan_node();

}  // namespace pg_gpu
