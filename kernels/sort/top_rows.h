// ORDER BY ... LIMIT k: finds a rank that at least k rows of the chunk reach, so that the rest can be dropped.
//
// A row's rank never contradicts its place in the order, and lower is earlier. A first pass deals the rows into
// buckets and keeps each bucket's lowest rank. The k-th lowest of those is the threshold for a second pass.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/values/bytes.h"

namespace pg_gpu {

constexpr uint32_t kMaxTopRows = 10000;

// With several buckets for each wanted row, few of the first rows share one.
PORTABLE uint32_t top_bucket_count(uint32_t wanted) {
    return 1U << bit_length(uint64_t{greater(4 * wanted, 128U)} - 1);
}

// A bucket holds a maximum that starts at zero, so the best rank has the highest score. The threshold follows them.
PORTABLE uint64_t score_of(int64_t rank) { return ~(rank ^ (uint64_t{1} << 63)); }

struct TopScores {
    uint64_t* scores;
    uint32_t wanted;
    bool has_threshold;  // in the second pass

    PORTABLE void offer(uint64_t row_number, int64_t rank) const {
        uint64_t* bucket = &scores[finish_hash(mix_hash(0, row_number)) & (top_bucket_count(wanted) - 1)];
        if (atomic::peek(bucket) < score_of(rank)) atomic::raise_to(bucket, score_of(rank));
    }

    [[nodiscard]] PORTABLE bool reaches_threshold(int64_t rank) const {
        return score_of(rank) >= scores[top_bucket_count(wanted)];
    }
};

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
