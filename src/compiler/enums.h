// An enum type's sort order, for the device.
#pragma once

#include "src/compiler/program_builder.h"

namespace pg_gpu {

// Adds the table to the program and returns its offset.
int64_t add_enum_ranks(ProgramBuilder& builder, Oid type);

}  // namespace pg_gpu
