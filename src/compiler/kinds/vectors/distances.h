// pgvector's distances. Each is a bounded float (kernels/kinds/vectors/distance.h).
#pragma once

#include "src/compiler/kinds/extensions.h"

namespace pg_gpu {

extern const Extension kPgVector;

}  // namespace pg_gpu
