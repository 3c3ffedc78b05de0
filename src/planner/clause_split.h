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
    // Those that read any of the `withheld` attributes stay on the host.
    ClauseSplit(PlannerInfo* root, const RelOptInfo* table, const List* clauses, const TopRowsGoal* top_rows,
                const Bitmapset* withheld = nullptr);

    Vector<ClausePlacement> placements;
    List* all = NIL;  // as bare expressions, leaving out those that do not depend on the row
    List* device = NIL;
    List* host = NIL;
    ColumnSet columns;
    Index lowest_host_level = UINT_MAX;  // of security, among the clauses that the host evaluates
    const char* top_rows_refusal = nullptr;
};

bool reads_any(const void* expression, const Bitmapset* attributes);

// A table's clauses in the order in which a scan of it will evaluate them: by security level, then by cost.
List* in_evaluation_order(PlannerInfo* root, const RelOptInfo* table);

}  // namespace pg_gpu
