// A backend's hold on one slot of the queue and a buffer in its arena.
//
// A lease belongs to the resource owner that was current when it was taken, so an abort gives it up. The slot and
// buffer are used again only when the service has finished with them or is dead. No lease outlives a call of
// ExecutorRun: a suspended portal holds neither queue space nor the pins that go with it.
#pragma once

#include "src/server.h"

#include "src/queue/queue.h"

extern "C" {
#include "storage/lwlock.h"
}

namespace pg_gpu {

class LeaseHolder {
public:
    // Waits for every chunk in flight, takes what it needs from each, and releases them all.
    virtual void settle() = 0;

protected:
    ~LeaseHolder() = default;
};

class ChunkLease {
public:
    // Returns false if the queue has no room. It waits for no other backend, but may settle this one's other holders.
    // `pins` is how many buffers the chunk may pin.
    bool acquire(size_t bytes, uint32_t pins, LeaseHolder& holder);
    void release();
    [[nodiscard]] bool is_held() const { return index_ >= 0; }

    [[nodiscard]] Slot& slot() const;
    [[nodiscard]] uint8_t* buffer() const;

    void submit(int32_t device = Slot::kAnyDevice) const;
    // Returns whether the chunk has a result. If a scan's has not, it counts a fallback.
    [[nodiscard]] bool wait() const;

private:
    int32_t index_ = -1;
};

// How many buffers a backend may pin for chunks without taking more than its share, and how many of those are free.
uint32_t pin_share();
uint32_t spare_pins();

// How many calls of ExecutorRun this process has begun.
uint64_t executor_runs();
// The number of the one that is in progress, which those that it has made in turn do not change.
uint64_t current_executor_run();

// The most that one chunk should take of the arena.
size_t max_lease_bytes();

// How much of the arena all backends have.
size_t leased_bytes();

size_t lease_table_bytes(size_t arena_bytes);
void create_lease_table(void* memory, size_t arena_bytes, LWLock* lock);
void install_lease_hooks();

}  // namespace pg_gpu
