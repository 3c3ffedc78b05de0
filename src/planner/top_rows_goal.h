// The ORDER BY and LIMIT above a scan that is being planned, so that it can drop the rows that they would.
#pragma once

#include "src/plan/scan_plan.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

struct TopRowsGoal {
    List* expressions;  // the first sort key, LIMIT and OFFSET
    bool is_parallel_safe;
    double rows;  // that are wanted
    Oid sort_operator;
    bool nulls_first;
};

// Only if the query is this table's rows, sorted and cut off.
std::optional<TopRowsGoal> top_rows_goal(PlannerInfo* root, const RelOptInfo* table);

}  // namespace pg_gpu
