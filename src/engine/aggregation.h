// The aggregates of one grouping or window.
//
// Each asks for accumulators, and once those are filled its result is a term that reads them by the cell alone. One
// that needs more, such as a percentile, then goes over the rows again.
#pragma once

#include "src/engine/aggregate_pass.h"

namespace pg_gpu {

class Aggregation {
public:
    Aggregation(Engine& engine, Flow& flow, std::span<const QueryNode::Computed> calls, Coverage coverage);

    // For the caller to accumulate.
    [[nodiscard]] const Vector<Accumulated>& values() const { return pass_.values; }
    void add_results(const Cells& cells, ColumnTerms& columns);

private:
    Pass pass_;
    Vector<std::pair<ColumnId, Aggregate*>> aggregates_;
};

}  // namespace pg_gpu
