// The kernel that finds, between the two passes for the top rows, the rank that enough of them reach.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/tables/top_scores.h"

namespace pg_gpu {

struct ThresholdTask {
    static constexpr const char* kName = "threshold";

    TopScores top;
};

// One warp finds the threshold a bit at a time.
PORTABLE void run_kernel(const ThresholdTask& task, const Pacing& /*pacing*/, Worker worker) {
    if (worker.index != 0) return;
    const uint32_t wanted = task.top.wanted;
    const uint32_t buckets = top_bucket_count(wanted);
    uint64_t threshold = 0;
    for (uint64_t bit = uint64_t{1} << 63; bit != 0; bit >>= 1) {
        uint32_t reaching = 0;
        for (uint32_t i = warp::lane(); i < buckets; i += warp::kLanes)
            reaching += task.top.scores[i] >= (threshold | bit) ? 1 : 0;
        if (warp::sum(reaching) >= wanted) threshold |= bit;
    }
    if (warp::lane() == 0) task.top.scores[buckets] = threshold;
}

}  // namespace pg_gpu
