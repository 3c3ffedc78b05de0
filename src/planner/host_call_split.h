// Splits an expression into what the device computes and the calls that the host makes for it.
//
// A call runs only for the rows that PostgreSQL would have made it for: one inside CASE, COALESCE, AND or OR gets a
// guard, made of the conditions before it.
#pragma once

#include "src/planner/plan_builder.h"

namespace pg_gpu {

// Returns the expression with a column in place of each call. That is added to the first of the branches that has all
// of its inputs. `guard` may be null.
Node* split_host_calls(PlanBuilder& builder, std::span<Branch* const> branches, Node* expression, Node* guard);

}  // namespace pg_gpu
