// The built-in aggregates that the device has no accumulators for, such as string_agg and array_agg. The device
// filters and sorts their rows, and the host runs PostgreSQL's own functions over them.
#pragma once

#include "src/engine/aggregate_pass.h"

namespace pg_gpu {

Aggregate* plan_assembled(Pass& pass, const AggregateCall& call);

}  // namespace pg_gpu
