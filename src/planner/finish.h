// What a scan is to do after its clauses, while it is being planned.
#pragma once

#include "src/plan/scan_plan.h"

extern "C" {
#include "nodes/pathnodes.h"
#include "optimizer/appendinfo.h"
#include "optimizer/tlist.h"
}

namespace pg_gpu {

struct Finish {
    ScanPlan::Finish kind = ScanPlan::kRows;
    List* expressions = NIL;  // top rows: the sort key, LIMIT and OFFSET. A join filter: the column
    bool is_parallel_safe = true;

    PathTarget* target = nullptr;  // groups: the keys and partial aggregates
    double groups = 0;             // in the whole tree
    bool keeps_groups_together = false;
    double rows = 0;         // top rows: how many are wanted
    double selectivity = 1;  // a join filter's
    Oid sort_operator = InvalidOid;
    bool nulls_first = false;

    [[nodiscard]] Finish for_child(PlannerInfo* root, AppendRelInfo* link) const {
        Finish child = *this;
        child.expressions = as<List>(adjust_appendrel_attrs(root, as<Node>(expressions), 1, &link));
        if (target != nullptr) {
            child.target = copy_pathtarget(target);
            child.target->exprs = as<List>(adjust_appendrel_attrs(root, as<Node>(target->exprs), 1, &link));
        }
        return child;
    }
};

}  // namespace pg_gpu
