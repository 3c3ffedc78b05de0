// Sorts a flow's rows, or finds the first of them.
#pragma once

#include "src/engine/leading_rows.h"

namespace pg_gpu {

// Only the wanted rows need be returned.
Flow sort_rows(Engine& engine, Flow flow, const QueryNode::Sort& sort, std::span<const ColumnId> outputs,
               const WantedRows& rows);

}  // namespace pg_gpu
