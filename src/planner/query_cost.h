// What a whole query costs on a device, in the planner's units.
#pragma once

#include "src/plan/query_plan.h"

namespace pg_gpu {

// Nothing if its tables' columns would not fit the device.
std::optional<Cost> price_query(const QueryPlan& plan, const List* host_plans);

}  // namespace pg_gpu
