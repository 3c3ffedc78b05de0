// Waking another thread or process without a lock: a counter and a futex.
// A waiter that is killed leaves nothing behind that could block anyone.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace pg_gpu {

using Clock = std::chrono::steady_clock;  // the same in every process of the machine
using Duration = Clock::duration;
using Instant = Clock::time_point;

class Doorbell {
public:
    // Read this before checking for work, and wait with it if there is none.
    [[nodiscard]] uint32_t rings() const { return rings_.load(); }
    void ring(int sleepers_to_wake = INT32_MAX);

    // Each returns whether the bell has rung since `seen`. Sleep also ends when a signal arrives.
    [[nodiscard]] bool spin(uint32_t seen, Duration limit) const;
    bool sleep(uint32_t seen, Duration limit);

private:
    std::atomic<uint32_t> rings_{0};
    std::atomic<uint32_t> sleepers_{0};
};

// The cores that this process may run on.
unsigned available_cores();

// Whether a thread may spin for a moment, to save a wake-up, without taking a core from real work.
bool can_spare_a_core();

}  // namespace pg_gpu
