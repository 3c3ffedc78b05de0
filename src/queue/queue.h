// The chunk queue: the only memory that backends and the service both write.
//
// It has no lock. Each slot is a state machine moved by compare-and-swap, so either side may die at any point:
//
//   idle -> queued -> running -> done or failed -> idle
//             |          '-> abandoned -> idle      (by the service when it has finished, or when it is dead)
//             '-> idle                              (withdrawn)
//
// Backends decide among themselves who has which slot and which part of the arena (executor/chunk_lease.h).
#pragma once

#include <bit>

#include "src/queue/device_status.h"
#include "src/queue/request.h"

namespace pg_gpu {

class alignas(64) Slot {
public:
    enum class State : uint32_t { kIdle, kQueued, kRunning, kDone, kFailed, kAbandoned };

    [[nodiscard]] State state() const { return state_; }
    [[nodiscard]] bool is_pending() const { return state() == State::kQueued || state() == State::kRunning; }

    // For the backend. After giving a slot up, it may be used again once it is idle.
    void give_up();

    // For the service. `claim` fails if the chunk was withdrawn.
    [[nodiscard]] bool is_wanted() const { return atomic::read(&signals.is_unwanted) == 0; }
    bool claim();
    bool finish(bool succeeded);  // false if nobody is waiting any more

    Request request;
    Report report;
    size_t buffer_offset;
    Doorbell finished;
    std::atomic<Instant> queued_time;
    std::atomic<Instant> progress_time;  // when it was claimed, or a launch of it last paused
    std::atomic<Duration> served;        // how long devices have worked for its statement so far
    PauseSignals signals;
    // These three are the request's, for looking at before the chunk is claimed.
    std::atomic<Source> source;
    std::atomic<uint32_t> pages;
    std::atomic<bool> keeps;
    std::atomic<int32_t> device;  // that has it or must have it, or kAnyDevice
    static constexpr int32_t kAnyDevice = -1;

private:
    friend class Queue;
    std::atomic<State> state_;
};

class Queue {
public:
    static constexpr uint32_t kSlots = 512;

    // Maps a queue, which child processes then share. Returns null, with errno set, if it cannot.
    static Queue* create(size_t arena_bytes);
    void destroy();

    [[nodiscard]] size_t bytes() const { return header_bytes() + arena_bytes_; }
    [[nodiscard]] uint8_t* arena() { return at_offset<uint8_t>(this, header_bytes()); }
    [[nodiscard]] size_t arena_bytes() const { return arena_bytes_; }
    [[nodiscard]] uint8_t* buffer(const Slot& slot) { return arena() + slot.buffer_offset; }

    void submit(Slot& slot);
    void note_progress(Slot& slot) { progress_time = slot.progress_time = Clock::now(); }

    // Visits the queued slots, and perhaps some that have just left the queue.
    template <class Visit>
    void for_each_queued(Visit visit) {
        for (uint32_t word = 0; word < queued_.size(); ++word) {
            for (uint64_t rest = queued_[word]; rest != 0; rest &= rest - 1) {
                const int bit = std::countr_zero(rest);
                Slot& slot = slots[word * 64 + bit];
                if (slot.state() != Slot::State::kQueued) {
                    // Cleared first and checked again, so that a new submission cannot lose its bit.
                    queued_[word] &= ~(uint64_t{1} << bit);
                    if (slot.state() != Slot::State::kQueued) continue;
                    queued_[word] |= uint64_t{1} << bit;
                }
                visit(slot);
            }
        }
    }

    // For the supervisor.
    [[nodiscard]] bool is_stuck(Duration limit) const;
    // The suspects of a crash or a hang, as a bit for each device.
    [[nodiscard]] uint32_t opening_since(Instant time) const;
    [[nodiscard]] uint32_t running() const;
    [[nodiscard]] uint32_t longest_running() const;  // the first to hang may hold up others, through a shared thread
    std::atomic<uint32_t> crashed_in;                // by the service's last words
    void fail_pending();                             // only while no service is alive

    [[nodiscard]] bool any_device(DeviceState state) const;

    std::array<Slot, kSlots> slots;
    std::array<DeviceStatus, kMaxDevices> devices;
    std::atomic<Instant> listing_time;  // since when the service has been asking the driver for its cards, or zero
    std::atomic<bool> lacks_cards;      // a driver that becomes ready could give the service more
    std::atomic<uint32_t> usable_cards;
    std::atomic<uint32_t> device_count;  // 0 until the first service has looked
    std::atomic<int32_t> service_pid;    // 0 while there is none
    std::atomic<uint32_t> generation;    // of the service: what an earlier one held is lost
    std::atomic<uint32_t> restarts;
    std::atomic<Instant> progress_time;  // when the service last took, resumed or finished a chunk
    std::atomic<int64_t> cache_size;     // the setting, in bytes, or negative for automatic
    std::atomic<int64_t> memory_limit;   // likewise, as are the next two
    std::atomic<int64_t> host_cache_size;
    std::atomic<int64_t> host_memory_limit;
    std::atomic<bool> weighs_load;    // pg_gpu.scheduler is least_loaded
    std::atomic<int64_t> reset_time;  // of the statistics, as PostgreSQL counts time, or 0
    Doorbell work;
    SegmentHandles segments;

private:
    static constexpr size_t header_bytes() { return align_up(sizeof(Queue), size_t{1} << 16); }

    std::array<std::atomic<uint64_t>, kSlots / 64> queued_;
    size_t arena_bytes_;
};

}  // namespace pg_gpu
