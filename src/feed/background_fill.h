// Loads the tables that are due (src/runtime/wanted_tables.h), one worker at a time, and keeps the hot list.
//
// A table is loaded in slices, each in a transaction of its own, so that no lock or snapshot is held for long. A load
// evicts no other table.
#pragma once

namespace pg_gpu {

// Never waits. Call it now and then, always in the same process.
void tend_background_fills();

}  // namespace pg_gpu
