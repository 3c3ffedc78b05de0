// The GpuScan and GpuAggregate plan nodes: connect a TableScan to PostgreSQL's executor.
#pragma once

#include "src/server.h"

extern "C" {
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

void register_scan_nodes();

}  // namespace pg_gpu
