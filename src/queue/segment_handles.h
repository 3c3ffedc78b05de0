// How backends name the segments that the service holds, and tell it when one is no longer needed.
// A handle is never used twice, so one that outlived its service can free or find nothing.
#pragma once

#include <array>

#include "src/queue/doorbell.h"

namespace pg_gpu {

using SegmentHandle = uint64_t;  // 0 is none

// A part of a segment's memory that can be released alone. It has one column, or several if the segment has more
// columns than strips: those from the previous strip's end position to its own.
struct Strip {
    static constexpr uint32_t kMost = 32;
    using Mask = uint32_t;

    uint32_t bytes;
    uint32_t end_position;
};

class SegmentHandles {
public:
    static constexpr uint32_t kCapacity = 1U << 18;

    static uint32_t index_of(SegmentHandle handle) { return handle % kCapacity; }

    // For the service.
    SegmentHandle issue(uint32_t index) {
        const SegmentHandle handle = ++issued_ * kCapacity + index;
        strips_[index] = {serial_of(handle), 0};
        in_use_[index] = handle;
        return handle;
    }
    [[nodiscard]] bool is_in_use(SegmentHandle handle) const { return in_use_[index_of(handle)] == handle; }
    [[nodiscard]] Strip::Mask released_strips(SegmentHandle handle) const {
        return strips_[index_of(handle)].load().released;
    }

    // For anyone, any number of times.
    void release(SegmentHandle handle) {
        if (handle != 0 && in_use_[index_of(handle)].compare_exchange_strong(handle, 0)) ++releases;
    }
    void release_strips(SegmentHandle handle, Strip::Mask strips) {
        std::atomic<Strips>& shared = strips_[index_of(handle)];
        Strips seen = shared;
        while (is_in_use(handle) && seen.serial == serial_of(handle) &&
               !shared.compare_exchange_weak(seen, {seen.serial, seen.released | strips})) {
        }
        ++releases;
    }

    std::atomic<uint64_t> releases;

private:
    struct alignas(uint64_t) Strips {
        uint32_t serial;  // so that a handle which is replaced meanwhile cannot release its successor's
        Strip::Mask released;
    };
    static_assert(std::atomic<Strips>::is_always_lock_free);

    static uint32_t serial_of(SegmentHandle handle) { return static_cast<uint32_t>(handle / kCapacity); }

    std::atomic<uint64_t> issued_;
    std::array<std::atomic<SegmentHandle>, kCapacity> in_use_;
    std::array<std::atomic<Strips>, kCapacity> strips_;
};

}  // namespace pg_gpu
