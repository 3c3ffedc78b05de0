// The kernels that replace each count of an array with the sum of those before it. One adds up blocks of the array, and
// the other scans each block from the total of those before it.
#pragma once

#include "kernels/base/pace.h"

namespace pg_gpu {

struct CountArray {
    static constexpr uint32_t kMostBlocks = 4096;

    uint32_t* counts;  // with room for one more, which gets the total
    uint32_t size;
    uint64_t* block_totals;
    uint64_t* total;  // the sums mean nothing if this does not fit 32 bits

    [[nodiscard]] PORTABLE uint32_t block_size() const { return align_up(divide_up(size + 1, kMostBlocks), 256U); }
    [[nodiscard]] PORTABLE uint32_t blocks() const { return size / block_size() + 1; }
};

struct SumBlocksTask {
    static constexpr const char* kName = "sum_blocks";

    CountArray array;
};

PORTABLE void run_kernel(const SumBlocksTask& task, const Pacing& pacing, Worker worker) {
    const CountArray& array = task.array;
    const uint32_t block_size = array.block_size();
    for_each_item(pacing, worker, array.blocks() - 1, [&](uint32_t block) {
        uint64_t sum = 0;
        for (uint32_t i = warp::lane(); i < block_size; i += warp::kLanes) sum += array.counts[block * block_size + i];
        sum = warp::sum(sum);
        if (warp::lane() == 0) array.block_totals[block] = sum;
    });
}

struct ScanBlocksTask {
    static constexpr const char* kName = "scan_blocks";

    CountArray array;
};

PORTABLE void run_kernel(const ScanBlocksTask& task, const Pacing& pacing, Worker worker) {
    const CountArray& array = task.array;
    const uint32_t block_size = array.block_size();
    for_each_item(pacing, worker, array.blocks(), [&](uint32_t block) {
        uint64_t before = 0;
        for (uint32_t i = warp::lane(); i < block; i += warp::kLanes) before += array.block_totals[i];
        before = warp::sum(before);
        const uint32_t end = lesser((block + 1) * block_size, array.size + 1);
        for (uint32_t first = block * block_size; first < end; first += warp::kLanes) {
            const uint32_t i = first + warp::lane();
            const auto sums = warp::prefix_sum<uint64_t>(i < array.size ? array.counts[i] : 0);
            if (i < end) array.counts[i] = static_cast<uint32_t>(before + sums.before);
            before += sums.total;
        }
        if (end > array.size && warp::lane() == 0) *array.total = before;
    });
}

}  // namespace pg_gpu
