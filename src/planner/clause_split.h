// Divides a table's clauses between the device and the host.
#pragma once

#include "src/compiler/column_set.h"
#include "src/planner/top_rows_goal.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

struct ClauseSplit {
    // `clauses` are RestrictInfos in the order of evaluation.
    ClauseSplit(PlannerInfo* root, const RelOptInfo* table, const List* clauses, const TopRowsGoal* top_rows);

    Vector<ClausePlacement> placements;
    List* all = NIL;  // as bare expressions, leaving out those that do not depend on the row
    List* device = NIL;
    List* host = NIL;
    ColumnSet columns;
    Index lowest_host_level = UINT_MAX;  // of security, among the clauses that the host evaluates
    const char* top_rows_refusal = nullptr;
};

// A table's clauses in the order in which a scan of it will evaluate them: by security level, then by cost.
List* in_evaluation_order(PlannerInfo* root, const RelOptInfo* table);

}  // namespace pg_gpu
