// Finishes a whole query's plan: leaves each node only the columns that are read above it, and numbers the nodes.
#pragma once

#include "src/planner/plan_builder.h"

namespace pg_gpu {

// Returns the host's plans that are still read, which HostRows::child then indexes.
List* prune_plan(PlanBuilder& builder, QueryNode* root, const Bitmapset* needed, std::span<Plan* const> host_plans);

}  // namespace pg_gpu
