// Starts the workers of fill_worker.cpp, one at a time, and keeps the hot list. Tables that are due
// (src/runtime/wanted_tables.h) come before those that need upkeep (src/cache/upkeep.h).
#pragma once

namespace pg_gpu {

// Never waits. Call it now and then, always in the same process.
void tend_background_fills();

}  // namespace pg_gpu
