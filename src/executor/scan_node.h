// The GpuScan and GpuAggregate plan nodes: connect a TableScan to PostgreSQL's executor.
#pragma once

#include "src/server.h"

extern "C" {
#include "executor/execdesc.h"
#include "nodes/extensible.h"
}

namespace pg_gpu {

class Aggregator;
class GroupSorter;
class JoinFilter;
class TableScan;
class TopRows;

struct ScanNode {
    CustomScanState state;
    TableScan* scan;
    // At most one of these.
    TopRows* top_rows;
    JoinFilter* join_filter;
    Aggregator* aggregator;
    // For an aggregator.
    TupleTableSlot* partial_slot;
    List* outputs;
    GroupSorter* sorter;  // if it keeps groups together
};

extern const CustomScanMethods kScanPlanMethods;
extern const CustomScanMethods kAggregatePlanMethods;

bool is_scan_node(const Plan* plan);

// Tells the scans of a statement that has been started about the nodes around them.
void connect_scans(const QueryDesc& query);

void register_scan_nodes();

}  // namespace pg_gpu
