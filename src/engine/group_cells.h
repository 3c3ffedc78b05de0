// The cells of one grouping: which cell each row has, and which row is the first in each.
#pragma once

#include "src/engine/accumulators.h"

namespace pg_gpu {

struct Cells {
    const Term* cell = nullptr;  // each row's
    uint32_t cell_count = 1;
    const Accumulators* accumulators = nullptr;
};

// The one integer that stands for a row's keys.
struct GroupCode {
    const Term* term;
    bool is_exact;     // or else a fingerprint
    bool may_be_null;  // for a key that is NULL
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
    // Both give each row its cell, and fill the accumulators, of which the last has the least position.
    void group_in_array(Engine& engine, Flow& flow, const Term* code, std::span<const Accumulated> values);
    void group_by_hash(Engine& engine, Flow& flow, const GroupCode& code, std::span<const Accumulated> values,
                       double expected, uint64_t most_cells);
    // From the accumulator that has the least position.
    void find_firsts(QueryDevice& device, const Flow& flow, size_t accumulator);
    void confirm(Engine& engine, const Flow& flow, const KeyTerms& keys);

    RowMarks first_marks_{};
};

}  // namespace pg_gpu
