// Sorts the numbers of stored rows: by merging when they are few, and otherwise by the bytes of integer keys.
// Either way, ties keep the order that they had.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

struct SortedRows {
    StoredRows stored;  // in their former order
    Flow flow;          // of at least the first `wanted`
    const Term* row;    // each one's among the stored, which is the flow's one stored column

    [[nodiscard]] const Term* row_at(const Term* place) const { return flow.stored->gather(0, place); }
    [[nodiscard]] const Term* term(size_t index) const { return stored.gather(index, row); }
};

SortedRows sort_terms(Engine& engine, Flow& flow, Terms terms, std::span<const OrderTerm> keys,
                      uint64_t wanted = UINT64_MAX);

inline OrderTerm rising(const Term* integer) { return {{integer, KeyForm::kInteger}, false, false, true}; }

}  // namespace pg_gpu
