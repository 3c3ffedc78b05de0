// Puts a GpuQuery in the place of as much of a plan as a device can run.
//
// What it cannot run at the top, such as an INSERT, stays above the GpuQuery as a chain of PostgreSQL's nodes.
#pragma once

#include "src/plan/query_plan.h"

namespace pg_gpu {

// What the planner does not keep in its plan.
struct QueryTraits {
    bool has_order_by = false;
    bool has_window = false;
    bool hides_rows = false;
};

struct QuerySplit {
    QueryPlan* plan;      // null if the device can do nothing of use
    CustomScan* node;     // without its custom_private or costs
    Vector<Plan*> chain;  // from the top down
    const char* refusal;  // why the device does not run all of it, or null

    // Changes the statement's plan.
    static QuerySplit of(PlannedStmt& statement, QueryTraits traits);
};

}  // namespace pg_gpu
