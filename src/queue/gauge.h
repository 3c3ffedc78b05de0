// One measurement of a device.
#pragma once

#include <algorithm>

#include "kernels/base/gauge.h"
#include "src/queue/doorbell.h"

namespace pg_gpu {

struct Gauge {
    enum Kind : uint8_t { kCopyIn, kCopyOut, kMemory, kLaunch, kChaseDevice, kChaseHost, kChasePeer };

    Kind kind;
    uint32_t bytes;  // a power of two
    uint32_t peer;   // for kChasePeer: the device that has the memory

    [[nodiscard]] bool is_bandwidth() const { return kind <= kMemory; }
    [[nodiscard]] bool uses_host_memory() const { return kind <= kCopyOut || kind == kChaseHost; }

    // Short operations are timed several at once.
    [[nodiscard]] uint32_t repeats() const {
        return kind == kLaunch ? 32 : is_bandwidth() ? std::clamp((32U << 20) / bytes, 3U, 32U) : 1;
    }

    // Bytes a second for a bandwidth, and otherwise seconds for one launch or one load.
    [[nodiscard]] double result(Duration elapsed) const {
        const double seconds = std::max(std::chrono::duration<double>(elapsed).count(), 1e-9) / repeats();
        return is_bandwidth() ? bytes / seconds : kind == kLaunch ? seconds : seconds / kChaseSteps;
    }
};

}  // namespace pg_gpu
