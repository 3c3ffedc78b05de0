// How backends name the segments that the service holds, and tell it when one is no longer needed.
// A handle is never used twice, so one that outlived its service can free or find nothing.
#pragma once

#include <array>

#include "src/queue/doorbell.h"

namespace pg_gpu {

using SegmentHandle = uint64_t;  // 0 is none

class SegmentHandles {
public:
    static constexpr uint32_t kCapacity = 1U << 18;

    static uint32_t index_of(SegmentHandle handle) { return handle % kCapacity; }

    // For the service.
    SegmentHandle issue(uint32_t index) {
        const SegmentHandle handle = ++issued_ * kCapacity + index;
        in_use_[index] = handle;
        return handle;
    }
    [[nodiscard]] bool is_in_use(SegmentHandle handle) const { return in_use_[index_of(handle)] == handle; }

    // For anyone, any number of times.
    void release(SegmentHandle handle) {
        if (handle != 0 && in_use_[index_of(handle)].compare_exchange_strong(handle, 0)) ++releases;
    }

    std::atomic<uint64_t> releases;

private:
    std::atomic<uint64_t> issued_;
    std::array<std::atomic<SegmentHandle>, kCapacity> in_use_;
};

}  // namespace pg_gpu
