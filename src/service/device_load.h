// How much streamed work a device has, and how fast it has lately got through such work. Not thread-safe.
#pragma once

#include <algorithm>

#include "src/queue/doorbell.h"

namespace pg_gpu {

class DeviceLoad {
public:
    void start(uint32_t pages) {
        if (pages_ == 0) busy_since_ = Clock::now();
        pages_ += pages;
        passed_over_ = 0;
    }

    // Chunks overlap, so what counts is the time that the device was busy, and not each chunk's own.
    // One that it refused for want of memory must not make it look fast.
    void finish(uint32_t pages, bool has_run) {
        constexpr double kMemory = 0.75;
        if (!has_run) recent_seconds_ += kRefusalSeconds;
        const Instant now = Clock::now();
        recent_seconds_ = kMemory * recent_seconds_ + std::chrono::duration<double>(now - busy_since_).count();
        recent_pages_ = kMemory * recent_pages_ + pages;
        busy_since_ = now;
        pages_ -= pages;
    }

    [[nodiscard]] double seconds_of(uint64_t pages) const {
        return recent_pages_ == 0 ? 0 : static_cast<double>(pages) * recent_seconds_ / recent_pages_;
    }

    // When another device takes a chunk that is expected to last so long.
    void pass_over(double seconds) { passed_over_ += pages_ == 0 ? seconds : 0; }

    // Until it would have finished so many more pages. A slow device's figure may be out of date, so it is tried again
    // after the others have done a few times that much work. One that has not been measured gets a single chunk.
    [[nodiscard]] double seconds_for(uint64_t pages) const {
        constexpr double kPatience = 8;
        if (recent_pages_ == 0) return pages_ == 0 ? 0 : kRefusalSeconds;
        return std::max(seconds_of(pages_ + pages) - passed_over_ / kPatience, 0.0);
    }

private:
    static constexpr double kRefusalSeconds = 0.1;

    double passed_over_ = 0;
    uint64_t pages_ = 0;
    Instant busy_since_;
    double recent_seconds_ = 0;
    double recent_pages_ = 0;
};

}  // namespace pg_gpu
