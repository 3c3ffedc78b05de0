// Runs a kernel's 32 lanes on one host thread, as coroutines that meet at each collective.
#pragma once

#include <functional>

namespace pg_gpu::warp {

// Returns false if some lanes finished while others were waiting for them, which on a GPU is undefined.
bool run_emulated(const std::function<void()>& body);

}  // namespace pg_gpu::warp
