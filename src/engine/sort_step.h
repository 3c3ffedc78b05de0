// Sorts a flow's rows, and cuts them off.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// Only the first `wanted` rows need be returned.
Flow sort_rows(Engine& engine, Flow flow, const QueryNode::Sort& sort, std::span<const ColumnId> outputs,
               uint64_t wanted);

// The rows that LIMIT and OFFSET leave.
struct RowWindow {
    uint64_t first = 0;
    uint64_t end = UINT64_MAX;

    static RowWindow of(Engine& engine, const QueryNode::Limit& limit);
};

Flow limit_rows(Engine& engine, Flow flow, RowWindow window, std::span<const ColumnId> outputs);

}  // namespace pg_gpu
