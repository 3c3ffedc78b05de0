// The GpuScan plan node: connects a TableScan to PostgreSQL's executor.
#pragma once

#include "src/server.h"

extern "C" {
#include "executor/execdesc.h"
#include "nodes/extensible.h"
}

namespace pg_gpu {

class ScannedPartitions;
class TableScan;
class TopRows;

struct ScanNode {
    CustomScanState state;
    ScannedPartitions* tables;
    TableScan* scan;
    TopRows* top_rows;  // or null
};

extern const CustomScanMethods kScanPlanMethods;

inline bool is_scan_node(const Plan* plan) {
    return IsA(plan, CustomScan) && as<CustomScan>(plan)->methods == &kScanPlanMethods;
}

// Tells the scans of a statement that has been started about their siblings.
void connect_scans(const QueryDesc& query);

void register_scan_node();

}  // namespace pg_gpu
