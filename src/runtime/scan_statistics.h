// What EXPLAIN ANALYZE reports of a scan.
#pragma once

#include "src/server.h"

#include "src/queue/request.h"

namespace pg_gpu {

enum class Measure : uint8_t {
    kRemovedByDevice,
    kRemovedByHost,
    kRechecked,
    kChunks,
    kPagesStreamed,
    kPagesInPlace,
    kPagesInPart,
    kPagesResident,
    kPagesSkipped,
    kPagesFiltered,
    kPagesNotCached,
    kPagesChanged,
    kPagesLackingColumns,
    kPagesTooNew,
    kPagesKept,
    kPagesTooRecent,
    kValuesDetoasted,
    kHeapFetches,
    kFallbacks,
    kSettingChanges,
    kQueueTime,  // this and the rest in nanoseconds
    kCopyInTime,
    kKernelTime,
    kCopyOutTime,
    kFollowerWaitTime,
    kCount
};

// The processes of a parallel scan share one.
class ScanStatistics {
public:
    void add(Measure measure, uint64_t amount = 1) {
        values_[static_cast<size_t>(measure)].fetch_add(amount, std::memory_order_relaxed);
    }

    void add(const Report& report) {
        add(Measure::kChunks);
        add(Measure::kQueueTime, nanoseconds(report.timings.queue));
        add(Measure::kCopyInTime, nanoseconds(report.timings.copy_in));
        add(Measure::kKernelTime, nanoseconds(report.timings.kernel));
        add(Measure::kCopyOutTime, nanoseconds(report.timings.copy_out));
        devices_ |= 1U << report.device;
    }

    void forget(Measure measure) { values_[static_cast<size_t>(measure)] = 0; }

    // Moves the other's counts here.
    void take(ScanStatistics& other) {
        for (size_t i = 0; i < values_.size(); ++i) {
            if (other.values_[i] != 0) values_[i] += other.values_[i].exchange(0);
        }
        devices_ |= other.devices_;
    }

    [[nodiscard]] uint64_t operator[](Measure measure) const { return values_[static_cast<size_t>(measure)]; }
    [[nodiscard]] bool used_device(uint32_t device) const { return ((devices_ >> device) & 1) != 0; }

private:
    static uint64_t nanoseconds(Duration time) { return std::max<int64_t>(std::chrono::nanoseconds(time).count(), 0); }

    std::array<std::atomic<uint64_t>, static_cast<size_t>(Measure::kCount)> values_{};
    std::atomic<uint32_t> devices_{0};
};

}  // namespace pg_gpu
