// Keeps every launch short, however much work its rows turn out to be.
//
// A warp that has run for a slice of time, or whose chunk has been given up, notes where it is and stops. The launch
// has then *paused*: those that follow it in its stream do nothing, and the service issues them all again, or drops
// them. A warp always does some work before it stops, so a chunk that keeps pausing still ends.
#pragma once

#include <ctime>

#include "kernels/base/atomic.h"

namespace pg_gpu {

// In host memory, for one chunk.
struct PauseSignals {
    uint32_t is_unwanted;    // set by the backend
    uint32_t paused_launch;  // set by a kernel
};

// The same for every warp of a launch.
struct Pacing {
    // A tick is a cycle on a GPU and a nanosecond on the host, so a slice lasts for 15 to 35 ms.
    static constexpr uint32_t kSliceTicks = 1U << 25;

    PauseSignals* signals;
    uint32_t* paused_launch;  // the device's own copy; null if the launch is not one of a series
    uint32_t* next_items;     // for each worker, where it stopped
    uint32_t launch;          // its number in the series, from 1
    uint32_t slice_ticks;
    bool resumes;  // with as many workers as it paused with

    [[nodiscard]] PORTABLE bool follows_a_pause() const {
        const uint32_t paused = paused_launch != nullptr ? atomic::peek(paused_launch) : 0;
        return paused != 0 && paused != launch;
    }
};

// One warp's way through a launch. Every lane calls each function.
class Pace {
public:
    PORTABLE Pace(const Pacing& pacing, Worker worker)
        : pacing_(pacing), worker_(worker.index), last_look_(now_with(0)) {}

    [[nodiscard]] PORTABLE uint32_t first_item() const {
        return pacing_.resumes ? pacing_.next_items[worker_] : worker_;
    }

    // Reads of the host's memory cross the bus one at a time. So only the first warp looks at the signals, a few times
    // in a slice, and the others look whether any warp has paused.
    [[nodiscard]] PORTABLE bool must_pause() {
        const uint32_t interval = pacing_.slice_ticks / kLooksInSlice;
        const uint32_t elapsed = ticks() - last_look_;
        if (!warp::any(elapsed >= interval)) return false;
        const uint32_t looks = last_look_ % kLooksInSlice + (interval == 0 ? kLooksInSlice : elapsed / interval);
        last_look_ = now_with(looks % kLooksInSlice);
        const uint32_t* stops = worker_ == 0 ? &pacing_.signals->is_unwanted : pacing_.paused_launch;
        return warp::any(looks >= kLooksInSlice || atomic::read(stops) != 0);
    }

    PORTABLE void stop_at(uint32_t item, bool has_more) const {
        warp::sync();
        if (warp::lane() != 0) return;
        pacing_.next_items[worker_] = item;
        if (!has_more) return;
        atomic::write(pacing_.paused_launch, pacing_.launch);
        atomic::write(&pacing_.signals->paused_launch, pacing_.launch);
    }

private:
    static constexpr uint32_t kLooksInSlice = 8;

    // A time just past, whose lowest bits count the looks so far. The evaluating kernel has no register to spare.
    PORTABLE static uint32_t now_with(uint32_t looks) { return (ticks() / kLooksInSlice - 1) * kLooksInSlice + looks; }

    PORTABLE static uint32_t ticks() {
#ifdef __CUDA_ARCH__
        return static_cast<uint32_t>(clock());
#else
        timespec now{};
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        return static_cast<uint32_t>(now.tv_sec * 1000000000 + now.tv_nsec);
#endif
    }

    const Pacing& pacing_;
    uint32_t worker_;
    uint32_t last_look_;
};

// Calls `work(item)` for this worker's share of the items below `count`. Each must take a few milliseconds at most.
template <class Work>
PORTABLE void for_each_item(const Pacing& pacing, Worker worker, uint32_t count, Work work) {
    Pace pace(pacing, worker);
    uint32_t item = pace.first_item();
    while (item < count) {
        work(item);
        item += worker.count;
        if (pace.must_pause()) break;
    }
    pace.stop_at(item, item < count);
}

constexpr uint32_t kItemRows = 128;

// The same for work in which a lane takes a row, and which has no collectives.
template <class Work>
PORTABLE void for_each_row(const Pacing& pacing, Worker worker, uint32_t count, Work work) {
    for_each_item(pacing, worker, divide_up(count, kItemRows), [&](uint32_t item) {
        const uint32_t end = lesser((item + 1) * kItemRows, count);
        for (uint32_t row = item * kItemRows + warp::lane(); row < end; row += warp::kLanes) work(row);
    });
}

}  // namespace pg_gpu
