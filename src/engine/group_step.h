// Groups a flow's rows and computes their aggregates.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// `needed` are the input's columns that the node and those above it read.
Flow group_rows(Engine& engine, Flow flow, const QueryNode::Group& group, double expected_groups,
                std::span<const ColumnId> needed);

}  // namespace pg_gpu
