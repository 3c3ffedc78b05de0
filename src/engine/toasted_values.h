// Fetches from the heap the values of a scan's column that the device has as undecided.
#pragma once

#include "src/engine/engine.h"

extern "C" {
#include "utils/snapshot.h"
}

namespace pg_gpu {

struct ScannedColumn {
    const QueryNode::Scan& scan;
    size_t index;
    std::span<const uint32_t> table_ends;  // among the flow's tiles
    Snapshot snapshot;
};

// The column's term with those values, for the rows that the flow now has.
const Term* with_toasted_values(Engine& engine, Flow& flow, const ScannedColumn& column);

// Whether a function tells how its argument is stored, which a value that has been to the device no longer shows.
bool shows_storage(Oid function);

}  // namespace pg_gpu
