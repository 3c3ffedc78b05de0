// What a GpuScan costs, in the planner's units.
#pragma once

#include "src/planner/clause_split.h"

namespace pg_gpu {

class ScanCost {
public:
    // `index` may be null.
    ScanCost(PlannerInfo* root, RelOptInfo* table, const ClauseSplit& split, const Finish& finish,
             const IndexPath* index);

    // Sets the rows and costs of a path whose number of workers is set.
    void apply_to(Path& path) const;

    // The part of the path's cost that is not the evaluation of expressions on the host.
    [[nodiscard]] Cost offloaded(const Path& path) const;

    // What the executor is told, apart from the clauses.
    [[nodiscard]] const ScanPlan& plan() const { return plan_; }

private:
    // For groups and top rows, of which there are more the more chunks there are.
    struct Reduction {
        double selected_rows;
        double tuples;
        double chunk_rows;
        double streamed_chunks;
    };

    ScanPlan plan_;
    std::optional<Reduction> reduction_;
    bool delays_ = false;
    double rows_;
    Cost startup_;
    Cost undivided_;  // what no number of workers shortens: the disk, and the device's pass over resident rows
    Cost feeding_;
    Cost serial_surcharge_ = 0;
    Cost host_;
    Cost rechecks_;
};

// Whether the table is large, or is a part of one that is, so that it is worth a first fill.
bool is_in_large_tree(const PlannerInfo* root, const RelOptInfo* table);

}  // namespace pg_gpu
