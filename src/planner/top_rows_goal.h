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

}  // namespace pg_gpu
