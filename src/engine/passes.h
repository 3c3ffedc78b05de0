// Doing a join or a grouping in several *passes*, when its tables would not fit the device's memory.
//
// Each pass takes the rows whose keys hash to some of 64 *shares*. It stores its results and gives the rest of its
// memory back. A key with very many rows cannot be divided, so a pass may still need the host's tier.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

class Passes {
public:
    static constexpr uint32_t kShares = 64;

    Passes(Engine& engine, std::span<const ColumnId> outputs) : engine_(engine), outputs_(outputs) {}

    // How many shares a pass can take, if all of them together need so much memory. It is a power of two.
    static uint32_t width_for(double bytes, size_t room);

    // The flow's rows that are in `width` shares from `first` on. Those whose keys can match nothing are in the first.
    [[nodiscard]] Flow rows_in(Flow flow, const KeyTerms& keys, uint32_t first, uint32_t width) const;

    // Stores a pass's result so that it outlasts the pass. `place`, if every pass gives one, is an integer by which the
    // rows are to be ordered in the end.
    void keep(Flow flow, const Term* place = nullptr);
    Flow result();

private:
    Engine& engine_;
    std::span<const ColumnId> outputs_;
    Vector<StoredRows> results_;
};

}  // namespace pg_gpu
