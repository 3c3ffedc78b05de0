// ORDER BY ... LIMIT k: finds a rank that at least k rows of the chunk reach, so that the rest can be dropped.
//
// A row's rank never contradicts its place in the order, and lower is earlier. A first pass deals the rows into
// buckets and keeps each bucket's lowest rank. The k-th lowest of those is the threshold for a second pass.
#pragma once

#include "kernels/base/atomic.h"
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
        if (atomic::peek(bucket) < score_of(rank)) atomic::raise_to<kPooled>(bucket, score_of(rank));
    }

    [[nodiscard]] PORTABLE uint64_t threshold() const { return scores[top_bucket_count(wanted)]; }
    [[nodiscard]] PORTABLE bool reaches_threshold(int64_t rank) const { return score_of(rank) >= threshold(); }

    // During the first pass: the worst of as many buckets as rows are wanted, if those are few. Every lane calls it.
    [[nodiscard]] PORTABLE uint64_t threshold_so_far() const {
        constexpr uint32_t kMostBuckets = 1024;
        if (wanted > kMostBuckets) return 0;
        uint64_t worst = UINT64_MAX;
        for (uint32_t i = warp::lane(); i < wanted; i += warp::kLanes) worst = lesser(worst, atomic::read(&scores[i]));
        return warp::reduce(worst, [](uint64_t a, uint64_t b) { return lesser(a, b); });
    }
};

PORTABLE bool offer_rank(int64_t rank, int64_t row_number, Table<TopScores> top) {
    top.data->offer(row_number, rank);
    return true;
}

PORTABLE bool may_be_top(int64_t rank, Table<TopScores> top) { return top.data->reaches_threshold(rank); }

}  // namespace pg_gpu
