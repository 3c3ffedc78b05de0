// Groups a flow's rows and computes their aggregates.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

Flow group_rows(Engine& engine, Flow flow, const QueryNode& node);

}  // namespace pg_gpu
