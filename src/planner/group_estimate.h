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

// Lowers the rows of the paths that group `input` by some SortGroupClauses, if those make buckets.
void correct_group_estimates(PlannerInfo* root, List* clauses, const RelOptInfo& input, RelOptInfo& output);

// About the most values that an expression has for its buckets alone, with times taken to span ten years. It is
// infinite for one that has none.
double most_buckets(const Node* expression);

}  // namespace pg_gpu
