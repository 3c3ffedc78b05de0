// The kernels that give each row of a window the accumulators of its frame.
//
// Each row starts with a cell of its own. Those are the leaves of a binary tree whose other nodes combine their two
// children, so any run of rows is covered by at most two nodes of each level.
#pragma once

#include "kernels/group/cells.h"

namespace pg_gpu {

struct CellTree {
    const uint64_t* leaves;
    uint64_t* nodes;  // level after level. Each has half as many as the one below, rounded down
    uint32_t rows;
    uint32_t cell_words;
    const Fold* folds;  // of each word of a cell

    // One word of the cells from `first` up to `end`.
    [[nodiscard]] PORTABLE uint64_t over(uint32_t first, uint32_t end, uint32_t word) const {
        const Fold fold = folds[word];
        const uint64_t* level = leaves + word;
        const uint64_t* above = nodes + word;
        uint64_t total = 0;
        for (uint32_t count = rows / 2; first < end; count /= 2, first /= 2, end /= 2) {
            if (first % 2 != 0) total = folded(fold, total, level[size_t{first++} * cell_words]);
            if (end % 2 != 0) total = folded(fold, total, level[size_t{--end} * cell_words]);
            level = above;
            above += size_t{count} * cell_words;
        }
        return total;
    }
};

// Makes one level of the tree.
struct FoldPairsTask {
    static constexpr const char* kName = "fold_pairs";

    const uint64_t* children;
    uint64_t* parents;
    uint32_t count;  // of the parents
    uint32_t cell_words;
    const Fold* folds;
};

PORTABLE void run_kernel(const FoldPairsTask& task, const Pacing& pacing, Worker worker) {
    for_each_row(pacing, worker, task.count, [&](uint32_t parent) {
        const uint64_t* left = task.children + size_t{2} * parent * task.cell_words;
        for (uint32_t word = 0; word < task.cell_words; ++word)
            task.parents[size_t{parent} * task.cell_words + word] =
                folded(task.folds[word], left[word], left[task.cell_words + word]);
    });
}

struct FoldFramesTask {
    static constexpr const char* kName = "fold_frames";
    static constexpr uint32_t kMostRuns = 3;  // EXCLUDE TIES leaves a row between two gaps

    CellTree tree;
    uint32_t runs;
    Plane bounds[2 * kMostRuns];  // each run's first row and its end
    uint64_t* cells;
};

PORTABLE void run_kernel(const FoldFramesTask& task, const Pacing& pacing, Worker worker) {
    const CellTree& tree = task.tree;
    for_each_row(pacing, worker, tree.rows, [&](uint32_t row) {
        NO_UNROLL
        for (uint32_t word = 0; word < tree.cell_words; ++word) {
            uint64_t total = 0;
            NO_UNROLL
            for (size_t run = 0; run < task.runs; ++run)
                total = folded(tree.folds[word], total,
                               tree.over(static_cast<uint32_t>(task.bounds[2 * run][row]),
                                         static_cast<uint32_t>(task.bounds[2 * run + 1][row]), word));
            task.cells[size_t{row} * tree.cell_words + word] = total;
        }
    });
}

}  // namespace pg_gpu
