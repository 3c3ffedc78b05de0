// The partitions of a table that one GpuScan may read together, in place of an Append with a node for each.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

struct PartitionSet {
    // Null if the table is not partitioned, or if its partitions are better off with plans of their own.
    static const PartitionSet* of(PlannerInfo* root, RelOptInfo* table);

    // The steps of src/plan/partition_pruning.h.
    [[nodiscard]] List* pruning(PlannerInfo* root) const;
    // A few that stand for them all, each for as many pages.
    [[nodiscard]] Vector<RelOptInfo*> sample() const;

    RelOptInfo* table;
    Vector<RelOptInfo*> leaves;  // that the planner has not pruned, in an Append's order
    double pages = 0;
    double tuples = 0;
};

// The planner would throw away the paths of a partitioned table that is all of a query's FROM clause, and make them
// again from its partitions' paths. This keeps it from doing so.
void keep_paths_of(PlannerInfo* root, RelOptInfo* table);

}  // namespace pg_gpu
