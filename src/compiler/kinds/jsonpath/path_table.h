// Compiles a jsonpath into the steps and tests of kernels/kinds/jsonpath/path.h.
#pragma once

#include "src/compiler/program_builder.h"

namespace pg_gpu {

// `variables` is a jsonb, or 0. The builder refuses a path that has anything else than accessors, comparisons and
// size().
int64_t add_path_table(ProgramBuilder& builder, Datum path, Datum variables, bool is_silent);

}  // namespace pg_gpu
