// An enum type's sort order and its labels' names, for the device.
#pragma once

#include "src/compiler/program_builder.h"

namespace pg_gpu {

// Each adds its table to the program and returns its offset.
int64_t add_enum_ranks(ProgramBuilder& builder, Oid type);
int64_t add_enum_names(ProgramBuilder& builder, Oid type);

// It grows whenever a label may have been renamed.
uint64_t enum_changes();

}  // namespace pg_gpu
