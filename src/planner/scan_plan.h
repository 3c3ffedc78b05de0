// What the planner tells the executor about a GpuScan. The clauses themselves are the node's custom_exprs, in
// the order in which PostgreSQL would evaluate them.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/plannodes.h"
#include "nodes/value.h"
}

namespace pg_gpu {

struct ClausePlacement {
    const char* refusal;  // why it stays on the host, or null
    bool promotable;      // it may be evaluated before clauses of a lower security level
    bool is_remembered;   // the device looks up answers that the host has found
};

struct ScanPlan {
    Vector<ClausePlacement> clauses;
    bool may_stop_early = false;
    bool expects_many_rows = false;  // so that its output columns are worth caching too
    int parent = 0;                  // a number that the partitions of one table share, or 0
    double selected_rows = 0;        // that the device is expected to pass
    double resident_share = 0;       // of its pages, when it was planned

    // A plan is copied and sent to parallel workers, so it can hold only nodes.
    [[nodiscard]] List* to_nodes() const {
        List* nodes = lappend(NIL, makeBoolean(may_stop_early));
        nodes = lappend(lappend(nodes, makeBoolean(expects_many_rows)), makeInteger(parent));
        nodes = lappend(nodes, makeInteger(static_cast<int>(std::min<double>(selected_rows, INT_MAX))));
        nodes = lappend(nodes, makeInteger(static_cast<int>(resident_share * 100)));
        for (const ClausePlacement& clause : clauses) {
            nodes = lappend(nodes, makeString(pstrdup(clause.refusal != nullptr ? clause.refusal : "")));
            nodes = lappend(lappend(nodes, makeBoolean(clause.promotable)), makeBoolean(clause.is_remembered));
        }
        return nodes;
    }

    static ScanPlan from_nodes(const List* list) {
        const std::span<Node*> nodes = each(list);
        size_t next = 0;
        ScanPlan plan;
        plan.may_stop_early = boolVal(nodes[next++]);
        plan.expects_many_rows = boolVal(nodes[next++]);
        plan.parent = intVal(nodes[next++]);
        plan.selected_rows = intVal(nodes[next++]);
        plan.resident_share = intVal(nodes[next++]) / 100.0;
        while (next < nodes.size()) {
            const char* refusal = strVal(nodes[next++]);
            plan.clauses.push_back(
                {*refusal != '\0' ? refusal : nullptr, boolVal(nodes[next++]), boolVal(nodes[next++])});
        }
        return plan;
    }
};

}  // namespace pg_gpu
