// Recognises the groupings that kernels/scan/sum_columns.h can do without the interpreter.
#pragma once

#include "src/engine/accumulators.h"

namespace pg_gpu {

// For a flow whose rows have passed their tests. Null if the terms are not of that kernel's kind.
ColumnSums* as_column_sums(const QueryDevice& device, const Flow& flow, const Term* cell,
                           std::span<const Accumulated> values, std::span<const Accumulator> accumulators);

// Adds the flow's rows to the cells. `is_in_vain` as for Engine::sink.
void add_column_sums(QueryDevice& device, const Flow& flow, ColumnSums& sums, const GroupCells& cells,
                     const uint64_t* is_in_vain);

}  // namespace pg_gpu
