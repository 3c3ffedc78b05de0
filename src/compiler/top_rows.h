// The instructions that follow a scan's clauses for ORDER BY ... LIMIT.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

struct SortKey {
    const Node* expression;  // with its scan constants extracted
    Oid operator_oid;
    bool nulls_first;
};

// For ranks_in_order.
int64_t sort_options(Oid order, bool nulls_first);

// Drops the rows that cannot be among the first `wanted`.
void translate_top_rows(Translator& translator, const SortKey& key, uint32_t wanted);

}  // namespace pg_gpu
