// Guesses how many distinct codes a flow's rows have, from a sample of its tiles.
//
// PostgreSQL's own guess is often far too low for skewed values, and far too high for several keys. A hash table that
// is too small wastes a pass, and one that is too large is slow to clear and to read.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// For a flow that has been counted. `expected` is the planner's guess.
bool is_worth_sampling(const Flow& flow, double expected);

// It errs upwards as a rule. Only speed depends on it.
double estimate_distinct(Engine& engine, Flow& flow, const Term* code);

}  // namespace pg_gpu
