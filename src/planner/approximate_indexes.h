// An extension's index that orders rows by distance, as HNSW does, may give other rows than a scan would. So whether a
// query uses one must not depend on pg_gpu: PostgreSQL plans such a query by itself first.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"
}

namespace pg_gpu {

bool has_approximate_path(const RelOptInfo* table);
bool uses_approximate_index(const PlannedStmt& statement);

}  // namespace pg_gpu
