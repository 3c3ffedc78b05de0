// Computes the functions of a window for each of a flow's rows.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// `columns` are the input's.
Flow window_rows(Engine& engine, Flow input, const QueryNode::Window& window, std::span<const ColumnId> columns);

// For the planner: whether a function that is no aggregate is one of those.
bool is_known_window_function(Oid function);

}  // namespace pg_gpu
