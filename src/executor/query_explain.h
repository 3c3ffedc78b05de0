// What EXPLAIN shows of a GpuQuery.
#pragma once

#include "src/executor/query_node.h"
#include "src/executor/scan_explain.h"

namespace pg_gpu {

void explain_query(const QueryState& query, List* ancestors, ExplainState* output);

}  // namespace pg_gpu
