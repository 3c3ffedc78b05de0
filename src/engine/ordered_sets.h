// percentile_disc, percentile_cont and mode. Each sorts the rows by their cell and then by their value.
#pragma once

#include "src/engine/aggregate_pass.h"

namespace pg_gpu {

Aggregate* plan_ordered_set(Pass& pass, const AggregateCall& call);

}  // namespace pg_gpu
