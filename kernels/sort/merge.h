// The kernels that sort the numbers of a table's rows: one sorts short runs, and the other merges runs in pairs.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/tables/row_order.h"

namespace pg_gpu {

struct SortRunsTask {
    static constexpr const char* kName = "sort_runs";

    RowOrder order;
    uint32_t rows;
    uint32_t run_rows;
    uint32_t* sorted;
};

// A warp takes a row, and counts those of its run that come before it.
PORTABLE void run_kernel(const SortRunsTask& task, const Pacing& pacing, Worker worker) {
    for_each_item(pacing, worker, task.rows, [&](uint32_t row) {
        const uint32_t first = row / task.run_rows * task.run_rows;
        const uint32_t end = lesser(first + task.run_rows, task.rows);
        uint32_t before = 0;
        for (uint32_t other = first + warp::lane(); other < end; other += warp::kLanes)
            before += other != row && task.order.precedes(other, row) ? 1 : 0;
        before = warp::sum(before);
        if (warp::lane() == 0) task.sorted[first + before] = row;
    });
}

struct MergeRunsTask {
    static constexpr const char* kName = "merge_runs";

    RowOrder order;
    uint32_t rows;
    uint32_t run_rows;    // before the merge
    uint32_t wanted;      // only so many at the start of each run are read or written
    uint32_t share_rows;  // that a lane writes
    const uint32_t* runs;
    uint32_t* merged;

    [[nodiscard]] PORTABLE uint32_t shares_of_pair() const {
        return divide_up(lesser(2 * run_rows, wanted), share_rows);
    }
    [[nodiscard]] PORTABLE uint32_t shares() const { return divide_up(rows, 2 * run_rows) * shares_of_pair(); }
};

// A lane searches for how many of the rows before its share come from each run, and merges from there.
PORTABLE void run_kernel(const MergeRunsTask& task, const Pacing& pacing, Worker worker) {
    for_each_item(pacing, worker, divide_up(task.shares(), warp::kLanes), [&](uint32_t item) {
        const uint32_t share = item * warp::kLanes + warp::lane();
        if (share >= task.shares()) return;
        const uint32_t start = share / task.shares_of_pair() * 2 * task.run_rows;
        const uint32_t middle = lesser(start + task.run_rows, task.rows);
        const uint32_t* left = task.runs + start;
        const uint32_t* right = task.runs + middle;
        const uint32_t left_rows = lesser(middle - start, task.wanted);
        const uint32_t right_rows = lesser(lesser(task.run_rows, task.rows - middle), task.wanted);
        const uint32_t first = share % task.shares_of_pair() * task.share_rows;
        const uint32_t end = lesser(first + task.share_rows, lesser(left_rows + right_rows, task.wanted));
        if (first >= end) return;
        const uint32_t fewest = first - lesser(first, right_rows);
        uint32_t from_left = fewest + last_at_most(lesser(first, left_rows) - fewest + 1, [&](uint32_t more) {
                                 return task.order.precedes(left[fewest + more - 1], right[first - fewest - more]);
                             });
        NO_UNROLL
        for (uint32_t place = first; place < end; ++place) {
            const uint32_t from_right = place - from_left;
            const bool is_left = from_right == right_rows ||
                                 (from_left < left_rows && task.order.precedes(left[from_left], right[from_right]));
            task.merged[start + place] = is_left ? left[from_left++] : right[from_right];
        }
    });
}

}  // namespace pg_gpu
