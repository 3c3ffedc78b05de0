// Decides how a GpuScan would run: which columns it keeps in the cache, and whether it loads them first. It gathers
// from the catalogs, the settings and the cache all that scan_cost.h needs to price that.
#pragma once

#include "src/planner/clause_split.h"
#include "src/planner/scan_cost.h"

namespace pg_gpu {

Prices current_prices(const RelOptInfo* table);

// `index` may be null.
ScanEstimate estimate_scan(PlannerInfo* root, RelOptInfo* table, const ClauseSplit& split, const TopRowsGoal* top_rows,
                           const IndexPath* index, const Prices& prices);

}  // namespace pg_gpu
