// Brings the rows of a plan that PostgreSQL's executor runs into a query.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// `shown` is the plan's state under the query's node. It never runs, and gets only the counts of the one that does.
// `positions` say which of its targets each column is.
StoredRows read_host_rows(Engine& engine, PlanState* shown, std::span<const int> positions);

}  // namespace pg_gpu
