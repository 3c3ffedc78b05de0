// Gives a table's rows in the order of a sequential scan, where an aggregate such as string_agg shows that order.
//
// Each segment's rows are in heap order, but segments interleave once pages have changed or left the cache.
#pragma once

#include "src/cache/scan_map.h"
#include "src/engine/engine.h"

namespace pg_gpu {

// Whether the scan's rows reach such an aggregate with no join, grouping or sort on their way.
bool has_order_shown(const QueryPlan& plan, const QueryNode::Scan& scan);

// It may wrongly say yes.
bool may_interleave(const ScanMap& map);

// `table_ends` has the end of each table among the flow's tiles.
Flow in_heap_order(Engine& engine, Flow flow, std::span<const ColumnId> columns, std::span<const uint32_t> table_ends);

}  // namespace pg_gpu
