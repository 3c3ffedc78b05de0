// Counts what the runs of a plan would have saved, had its tables been resident.
//
// PostgreSQL's own plan has no room for that, so the session remembers it under the plan's cost and tables. A plan that
// is forgotten, or taken for another, changes only what is cached.
#pragma once

#include "src/runtime/wanted_tables.h"

extern "C" {
#include "nodes/plannodes.h"
}

namespace pg_gpu {

void remember_misses(const PlannedStmt& statement, std::span<const MissedTable> tables);

// When the statement starts. If the cache has been loaded since it was planned, it is planned again for its next run.
void count_misses(const PlannedStmt& statement);

}  // namespace pg_gpu
