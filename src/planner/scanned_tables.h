// What the planner must know of the tables that a whole query scans.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/plannodes.h"
}

namespace pg_gpu {

// Null if a device can read it.
const char* why_not_a_query_table(Oid relation);

// The attribute of a partition or child that has the name of another's.
AttrNumber attribute_like(Oid relation, Oid model, AttrNumber attribute);

// Whether two plans are sequential scans that differ only in their tables.
bool are_alike_scans(const PlannedStmt& statement, const Plan* model, const Plan* other);

struct TableSize {
    double pages;
    double tuples;

    static TableSize of(Oid relation);
};

}  // namespace pg_gpu
