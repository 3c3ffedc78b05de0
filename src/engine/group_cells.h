// The cells of one grouping: which cell each row has, and the accumulators in them.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// A value that is to be accumulated.
struct Accumulated {
    Accumulator::Kind kind;
    const Term* value;
    uint8_t scale = 0;  // that a kDecimalSum's values most likely have
};

// Accumulators that have been filled.
class Accumulators {
public:
    // Adds each of the flow's rows to the cell that a term gives, among `cell_count`.
    Accumulators(Engine& engine, Flow& flow, const Term* cell, uint32_t cell_count, std::span<const Accumulated> values,
                 const uint64_t* overflowed = nullptr);

    // For a cell for each row. Gives each what the cells of its frame have. The columns of `frames` are the first row
    // and the end of each run of rows in it.
    void fold_frames(QueryDevice& device, const StoredRows& frames);

    [[nodiscard]] AccumulatorColumn column(size_t index) const {
        return {cells_.words, cells_.cell_words, accumulators_[index]};
    }

private:
    void fill(Engine& engine, Flow& flow, const Term* cell, std::span<const Accumulated> values, SumNeeds* needs);
    void interpret(Engine& engine, Flow& flow, const Term* cell, std::span<const Accumulated> values,
                   SumNeeds* needs) const;
    bool widen(QueryDevice& device, const SumNeeds* needs);

    Vector<Accumulator> accumulators_;
    Vector<Fold> folds_;  // of each word of a cell
    GroupCells cells_;
    const uint64_t* overflowed_;  // the hash table that gives the cells
};

struct Cells {
    const Term* cell = nullptr;  // each row's
    uint32_t cell_count = 1;
    const Accumulators* accumulators = nullptr;
};

// A flow's rows, grouped by some keys.
struct Groups : Cells {
    static constexpr double kUnknown = 32768;  // a guess that is cheap to start from, and to correct

    // It accumulates the values on its way. `expected` is a guess at the number of groups.
    // If `may_give_up`, it does so when its table would not fit the device's own memory.
    Groups(Engine& engine, Flow& flow, const KeyTerms& keys, double expected, Vector<Accumulated> values = {},
           bool may_give_up = false);

    bool has_given_up = false;
    Flow firsts;  // the first row of each group. Without keys, one row that has no columns

private:
    // From the accumulator that has the least position.
    void find_firsts(QueryDevice& device, const Flow& flow, size_t accumulator);
    void verify(Engine& engine, const Flow& flow, const KeyTerms& keys);

    RowMarks first_marks_{};
};

}  // namespace pg_gpu
