// Sorts a flow's rows, or finds the first of them.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// Only the first `wanted` rows need be returned.
Flow sort_rows(Engine& engine, Flow flow, const QueryNode::Sort& sort, std::span<const ColumnId> outputs,
               uint64_t wanted);

}  // namespace pg_gpu
