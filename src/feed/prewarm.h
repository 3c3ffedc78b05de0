// Loads the tables of pg_gpu.prewarm in the background, one worker at a time, whenever the service has started
// or the list has changed.
#pragma once

namespace pg_gpu {

// Never waits. Call it now and then, always in the same process.
void tend_prewarming();

}  // namespace pg_gpu
