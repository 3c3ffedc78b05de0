// What a GpuScan does for a Sort and a Limit above it. It only drops rows that those would have dropped, so the scan is
// right without it.
#pragma once

#include "src/compiler/top_rows.h"
#include "src/executor/qualifier.h"

namespace pg_gpu {

class TopRows {
public:
    // The expressions are the sort key, the LIMIT and the OFFSET.
    TopRows(Qualifier& qualifier, PlanState* node, const ScanPlan& plan, std::span<Node*> expressions);

    // It may add nothing, and all rows then come to the host.
    void compile(ClauseCompiler& compiler);
    [[nodiscard]] Node* key() const { return original_; }
    // For the scan tuple, as the nodes above are about to. The scan constants that it needs are then known.
    void evaluate_key() const;

private:
    PlanState* node_;
    Node* original_;
    Qualifier::Prepared prepared_;
    SortKey key_;
    std::array<ExprState*, 2> bounds_;
};

}  // namespace pg_gpu
