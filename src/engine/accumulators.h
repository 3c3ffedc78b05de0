// Adding a flow's rows to cells of accumulators, and reading the totals.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// A value that is to be accumulated.
struct Accumulated {
    Accumulator::Kind kind;
    const Term* value;
    uint8_t scale = 0;  // that a kDecimalSum's values most likely have
};

// How the first pass over some rows finds their cells in a hash table that is still empty.
struct CellSearch {
    const Term* found;
    const Term* note;  // null, or the effect that keeps what it has found for later passes
    const uint64_t* overflowed;
};

// Accumulators that have been filled.
class Accumulators {
public:
    // Doubles from 2^-76 to 2^54 fit these limbs.
    static constexpr uint8_t kUsualFirstLimb = 29;
    static constexpr uint8_t kUsualLimbs = 7;

    // Adds each of the flow's rows to the cell that a term gives, among `cell_count`. With a search, that term must
    // give the same cells once the search has run. If its table overflows, the totals are of no use.
    Accumulators(Engine& engine, Flow& flow, const Term* cell, uint32_t cell_count, std::span<const Accumulated> values,
                 const CellSearch* search = nullptr);

    // For a cell for each row. Gives each what the cells of its frame have. The columns of `frames` are the first row
    // and the end of each run of rows in it.
    void fold_frames(QueryDevice& device, const StoredRows& frames);

    [[nodiscard]] AccumulatorColumn column(size_t index) const {
        return {cells_.words, cells_.cell_words, accumulators_[index]};
    }

private:
    void make_cells(QueryDevice& device, uint32_t rows);
    void fill(Engine& engine, Flow& flow, const Term* cell, std::span<const Accumulated> values, SumNeeds* needs,
              const CellSearch* search);
    [[nodiscard]] Terms effects_for(const Term* cell, std::span<const Accumulated> values, SumNeeds* needs) const;
    bool widen(QueryDevice& device, const SumNeeds* needs);

    Vector<Accumulator> accumulators_;
    Vector<Fold> folds_;  // of each word of a cell
    GroupCells cells_;
};

}  // namespace pg_gpu
