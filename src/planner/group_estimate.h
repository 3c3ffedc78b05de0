// How many groups some keys make.
//
// PostgreSQL expects an expression to have as many values as its columns, so a month of a timestamp looks like a group
// for each row. This knows the expressions that put values into buckets. An estimate that is too low costs only time.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

// Never more than PostgreSQL's own estimate.
double estimate_groups(PlannerInfo* root, List* keys, double rows);

}  // namespace pg_gpu
