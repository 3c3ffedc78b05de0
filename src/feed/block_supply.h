// Hands out the blocks that a scan must stream, each to one process, in ascending order.
#pragma once

#include "src/cache/scan_map.h"

namespace pg_gpu {

class BlockSupply {
public:
    // The processes of a parallel scan share `taken`, which counts blocks.
    BlockSupply(std::span<const ScanMap::Run> runs, std::atomic<uint32_t>& taken) : runs_(runs), taken_(taken) {}

    // Appends up to `count` blocks, and at least one unless none is left. A long run is never mixed with other
    // blocks, so that its segments cover narrow stretches of the heap.
    void take(uint32_t count, Vector<BlockNumber>& blocks) {
        constexpr uint32_t kLongRun = kMaxSegmentPages / 4;
        uint32_t first = taken_;
        uint32_t end = 0;
        do {
            end = first;
            for (auto run = run_at(first); run != runs_.end() && end - first < count; ++run) {
                if (run->count >= kLongRun && end != first) break;
                end = first + std::min(count, run->earlier + run->count - first);
                if (run->count >= kLongRun) break;
            }
        } while (!taken_.compare_exchange_weak(first, end));
        for (auto run = run_at(first); first < end; ++first) {
            if (first == run->earlier + run->count) ++run;
            blocks.push_back(run->first + (first - run->earlier));
        }
    }

    // No block that is still to come is before this one. InvalidBlockNumber if none is.
    [[nodiscard]] BlockNumber next() const {
        const uint32_t taken = taken_;
        const auto run = run_at(taken);
        return run == runs_.end() ? InvalidBlockNumber : run->first + (taken - run->earlier);
    }

private:
    [[nodiscard]] std::span<const ScanMap::Run>::iterator run_at(uint32_t number) const {
        return std::partition_point(runs_.begin(), runs_.end(),
                                    [&](const ScanMap::Run& run) { return run.earlier + run.count <= number; });
    }

    std::span<const ScanMap::Run> runs_;
    std::atomic<uint32_t>& taken_;
};

}  // namespace pg_gpu
