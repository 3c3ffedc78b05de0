// What the planner tells the executor about a scan.
//
// A GpuScan's custom_exprs are its clauses, in the order in which PostgreSQL would evaluate them, and then the
// sort key, LIMIT and OFFSET of its top rows.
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
    List* partitions = NIL;  // by OID, if it reads them in place of its own table
    List* pruning = NIL;     // the steps of partition_pruning.h
    bool keeps_top_rows = false;
    bool may_stop_early = false;
    bool keeps_outputs = false;  // the columns that it only returns are worth caching too
    bool has_security_clauses = false;
    bool hides_rows = false;          // by row-level security, or as a part of a security-barrier view
    bool passes_hidden_rows = false;  // the device does, since a clause that hides them is on the host
    bool is_partition = false;        // or another child of an Append
    bool has_side_effects = false;    // the statement may change a setting between two of its rows
    double selected_rows = 0;         // that the device is expected to pass
    double resident_share = 0;        // of its pages, when it was planned
    Oid sort_operator = InvalidOid;
    bool nulls_first = false;

    // A plan is copied and sent to parallel workers, so it can hold only nodes.
    [[nodiscard]] List* to_nodes() const;
    static ScanPlan from_nodes(const List* list);
};

// Into how many windows resident rows are cut for so many processes or cores.
inline uint32_t windows_for(uint32_t shares) { return shares == 1 ? 1 : 2 * shares; }

}  // namespace pg_gpu
