// When the SELECT of an INSERT can be a whole query.
//
// The device finishes before the first row is inserted, where PostgreSQL would take turns between the two. Inserted
// rows are not in the query's snapshot, so that shows only if inserting changes a setting that the SELECT reads.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace pg_gpu {

// A cheap test, before any planning.
bool inserts_a_query(const Query* insert);

const char* why_source_cannot_run_first(const Query* insert);

}  // namespace pg_gpu
