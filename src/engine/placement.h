// Which device a whole query runs on, and how much of its memory the query is expected to need.
#pragma once

#include "src/plan/query_plan.h"

namespace pg_gpu {

// The first card that is ready, or else the first device.
std::optional<uint32_t> usual_device();

// Among the devices of that kind: the one that has most of the query's tables, unless it is far busier than another.
std::optional<uint32_t> device_for(const QueryPlan& plan);

// By the planner's estimates, beside its tables.
uint64_t expected_bytes(const QueryPlan& plan);

}  // namespace pg_gpu
