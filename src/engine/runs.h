// The runs of equal keys in sorted rows: a window's partitions, or its groups of peers.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

struct Runs {
    // The flow must be all the rows of a stored table.
    Runs(Engine& engine, Flow& flow, const KeyTerms& keys);

    // For a number from 0 to `count`, which gives the end of the last run.
    [[nodiscard]] const Term* start_of(const Term* run) const { return starts.gather(0, run); }

    uint32_t count = 1;
    StoredRows starts;
    // Of each row's run.
    const Term* number;
    const Term* first;
    const Term* end;
};

}  // namespace pg_gpu
