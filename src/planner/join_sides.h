// Which side of a hash join runs first.
//
// The executor tries the outer side if that starts more cheaply than the hash table is built. If the first side has no
// rows, the other's errors are never met. So the choice must be the one that PostgreSQL's own scans would have led to.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/plannodes.h"
}

namespace pg_gpu {

// What PostgreSQL's own plan would cost more.
struct CostGap {
    Cost startup = 0;
    Cost total = 0;
};

struct ReplacedScan {
    const Plan* plan;  // a GpuScan
    CostGap gap;
};

void keep_order_of_join_sides(const PlannedStmt& statement, std::span<const ReplacedScan> scans);

}  // namespace pg_gpu
