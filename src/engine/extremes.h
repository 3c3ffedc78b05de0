// min, max, bool_and and bool_or: the value that comes first in an order.
#pragma once

#include "src/engine/aggregate_pass.h"

namespace pg_gpu {

Aggregate* plan_extreme(Pass& pass, const AggregateCall& call);

}  // namespace pg_gpu
