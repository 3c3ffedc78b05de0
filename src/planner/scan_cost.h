// What a GpuScan costs, in the planner's units.
#pragma once

#include "src/planner/clause_split.h"

namespace pg_gpu {

class ScanCost {
public:
    ScanCost(PlannerInfo* root, RelOptInfo* table, const ClauseSplit& split);

    // Sets the rows and costs of a path whose number of workers is set.
    void apply_to(Path& path) const;

    // The part of the path's cost that is not the evaluation of expressions on the host.
    [[nodiscard]] Cost offloaded(const Path& path) const;

private:
    double rows_;
    Cost startup_;
    Cost reading_;  // what no number of workers shortens
    Cost feeding_;
    Cost host_;
};

}  // namespace pg_gpu
