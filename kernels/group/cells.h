// The kernels that finish a grouping's cells, once its rows have been added.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/group/accumulate.h"
#include "kernels/tables/cells.h"
#include "kernels/tables/row_order.h"

namespace pg_gpu {

// Combines the replicas of every cell into the first.
struct FoldCellsTask {
    static constexpr const char* kName = "fold_cells";

    GroupCells cells;
    const Fold* folds;  // of each word of a cell

    static constexpr uint32_t kItemWords = 32;

    [[nodiscard]] PORTABLE uint32_t items() const {
        return static_cast<uint32_t>(divide_up<size_t>(cells.replica_words(), kItemWords));
    }
};

PORTABLE void run_kernel(const FoldCellsTask& task, const Pacing& pacing, Worker worker) {
    constexpr uint32_t kDepth = warp::kLanes == 1 ? 1 : 16;  // loads in flight
    const GroupCells& cells = task.cells;
    const auto count = static_cast<uint32_t>(cells.replica_words());
    for_each_item(pacing, worker, task.items(), [&](uint32_t item) {
        const uint32_t end = lesser((item + 1) * FoldCellsTask::kItemWords, count);
        for (uint32_t index = item * FoldCellsTask::kItemWords + warp::lane(); index < end; index += warp::kLanes) {
            const Fold fold = task.folds[index % cells.cell_words];
            uint64_t total = 0;
            for (uint32_t first = 0; first < cells.replicas; first += kDepth) {
                uint64_t words[kDepth];
                UNROLL
                for (uint32_t i = 0; i < kDepth; ++i)
                    words[i] = first + i < cells.replicas ? cells.words[size_t{first + i} * count + index] : 0;
                UNROLL
                for (const uint64_t word : words) total = folded(fold, total, word);
            }
            cells.words[index] = total;
        }
    });
}

// Marks the first row of each group. An accumulator has its position, and is zero in a cell that has no group.
struct MarkFirstsTask {
    static constexpr const char* kName = "mark_firsts";

    AccumulatorColumn positions;
    uint32_t count;
    RowMarks marks;
};

PORTABLE void run_kernel(const MarkFirstsTask& task, const Pacing& pacing, Worker worker) {
    for_each_row(pacing, worker, task.count, [&](uint32_t cell) {
        if (*task.positions.of(cell) == 0) return;
        const auto position = static_cast<uint32_t>(read_accumulator(cell, {&task.positions}));
        atomic::set_bits<kPooled>(&task.marks.words[position / 32], 1U << (position % 32));
    });
}

// Finds each group's least or greatest value of a type that does not fit an accumulator: the row that sorts last.
struct PickRowsTask {
    static constexpr const char* kName = "pick_rows";

    RowOrder order;
    Plane cells;  // of each row
    uint32_t rows;
    uint32_t* picked;  // for each cell, its row plus one, or 0
};

PORTABLE void run_kernel(const PickRowsTask& task, const Pacing& pacing, Worker worker) {
    // From the last row back, since of equal values the last wins.
    for_each_row(pacing, worker, task.rows, [&](uint32_t index) {
        const uint32_t row = task.rows - 1 - index;
        uint32_t* picked = &task.picked[task.cells[row]];
        for (uint32_t held = atomic::read(picked); held == 0 || task.order.precedes(held - 1, row);) {
            const uint32_t found = atomic::compare_and_swap<kPooled>(picked, held, row + 1);
            if (found == held) break;
            held = found;
        }
    });
}

}  // namespace pg_gpu
