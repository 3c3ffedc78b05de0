// Variances, standard deviations, correlation and regression.
//
// Those of integers and numerics are exact, with PostgreSQL's display scale. Those of floats take a second pass, which
// adds up the deviations from each group's mean.
#pragma once

#include "src/engine/aggregate_pass.h"

namespace pg_gpu {

Aggregate* plan_statistic(Pass& pass, const AggregateCall& call);

}  // namespace pg_gpu
