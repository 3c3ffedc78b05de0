// The limits of a device's two tiers of memory, from the settings and from what was free when it was opened.
// Not thread-safe.
#pragma once

#include "src/device/device.h"
#include "src/queue/queue.h"

namespace pg_gpu {

class MemoryLimits {
public:
    // The devices share the host's memory.
    MemoryLimits(Device& device, uint32_t device_count);

    // Queries have wanted so much of the device's own memory at once, and been refused. If the cache can move to the
    // host's tier, it leaves them that much, up to half, until they have long needed less.
    void note_shortage(size_t bytes);
    // The status must have its counts of bytes.
    void publish(const Queue& queue, DeviceStatus& status);

    // What the device is to have left, for the channels and the driver.
    [[nodiscard]] size_t headroom() const { return headroom_; }

private:
    bool takes_host_memory_;
    size_t automatic_cache_limit_;
    size_t automatic_limit_;
    size_t automatic_host_limit_;
    size_t headroom_;
    size_t query_share_ = 0;
    Instant query_share_time_;  // when it was last needed
};

}  // namespace pg_gpu
