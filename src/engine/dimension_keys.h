// Many rows often take their keys from a few rows of a joined table. Numbering those few once spares hashing and
// comparing the same strings for each of the many.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// Keys that make the same groups, with one integer in place of those that come from one row of a built side.
KeyTerms with_numbered_dimensions(Engine& engine, const Flow& flow, KeyTerms keys);

}  // namespace pg_gpu
