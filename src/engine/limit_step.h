// Cuts a flow's rows off.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// The rows that LIMIT and OFFSET leave.
struct KeptRows {
    uint64_t first = 0;
    uint64_t end = UINT64_MAX;

    static KeptRows of(Engine& engine, const QueryNode::Limit& limit);
};

Flow limit_rows(Engine& engine, Flow flow, KeptRows kept, std::span<const ColumnId> outputs);

// For a limit that applies to each binding, or keeps ties. `columns` are its input's.
Flow limit_runs(Engine& engine, Flow input, const QueryNode::Limit& limit, KeptRows kept,
                std::span<const ColumnId> columns);

}  // namespace pg_gpu
