// What a whole query costs on a device, in the planner's units.
#pragma once

#include "src/plan/query_plan.h"
#include "src/runtime/wanted_tables.h"

extern "C" {
#include "nodes/plannodes.h"
}

namespace pg_gpu {

struct QueryPrice {
    Cost total;
    // Without the cost of reading pages, if shared buffers could hold all of its tables.
    std::optional<Cost> in_memory;
    // The tables that the cache lacks and has room for. Their prices are a part of the total, and they have no savings
    // yet.
    Vector<MissedTable> cold_tables;
};

// Nothing if its tables' columns would not fit the device.
std::optional<QueryPrice> price_query(const QueryPlan& plan, const List* host_plans, const List* range_table);

// The planner charges a scan by a BRIN index as if its pages were scattered. This is the statement's cost without that.
Cost fair_cost(const PlannedStmt& statement);

// About the least that a plan of PostgreSQL's costs when all of its pages are in memory.
Cost cost_in_memory(const Plan* plan);

}  // namespace pg_gpu
