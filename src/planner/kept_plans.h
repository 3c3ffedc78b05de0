// Keeps the plan of a statement that a client repeats and a device runs, since planning may take longer than running.
//
// A kept plan is used only where planning again would start from the same facts: an equal query with equal parameters,
// for the same role and settings, with no change to any catalog since. No result is kept.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/params.h"
#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"
}

namespace pg_gpu {

struct PlanRequest {
    Query* query;
    const char* text;
    int options;
    ParamListInfo parameters;
};

struct FreshPlan {
    PlannedStmt* statement;
    bool uses_device;
};

PlannedStmt* kept_or_fresh_plan(const PlanRequest& request, FreshPlan (*plan)(const PlanRequest&));

}  // namespace pg_gpu
