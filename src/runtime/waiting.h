// How a backend waits for a process that cannot set its latch.
#pragma once

#include "src/server.h"

#include "src/queue/doorbell.h"

namespace pg_gpu {

enum class WaitReason : uint8_t { kChunk, kDeviceStart, kFollower, kWriters, kAdmission };

// Sleeps until the bell rings, a signal arrives or a moment has passed, as a wait event. Acts on interrupts.
void doze(Doorbell& bell, uint32_t seen, WaitReason reason, Duration limit = std::chrono::milliseconds(10));

}  // namespace pg_gpu
