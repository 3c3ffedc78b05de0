// Decides how a GpuScan would run: which columns it keeps in the cache, and whether it loads them first. It gathers
// from the catalogs, the settings and the cache all that scan_cost.h needs to price that.
#pragma once

#include "src/planner/clause_split.h"
#include "src/planner/partition_set.h"
#include "src/planner/scan_cost.h"

namespace pg_gpu {

Prices current_prices(const RelOptInfo* table);

// What a scan reads, and for what. All but the table may be null.
struct ScanSubject {
    RelOptInfo* table;
    const PartitionSet* partitions;
    const TopRowsGoal* top_rows;
    IndexPath* index;
    const Bitmapset* withheld;  // the attributes whose clauses are to stay on the host
};

ScanEstimate estimate_scan(PlannerInfo* root, const ScanSubject& subject, const ClauseSplit& split,
                           const Prices& prices);

}  // namespace pg_gpu
