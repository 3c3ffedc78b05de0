// Repeats each of a flow's rows for the values of its sets.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// `columns` are the input's.
Flow expand_rows(Engine& engine, Flow input, const QueryNode::Expand& expand, std::span<const ColumnId> columns);

}  // namespace pg_gpu
