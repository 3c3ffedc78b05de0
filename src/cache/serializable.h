// What lets a serializable transaction use resident pages.
//
// A sequential scan takes a predicate lock on its table, which later writers find, and finds earlier writers in the
// tuples. A resident page has no concurrent writer's tuple, so the lock is enough, but for one case: a writer that
// looked for the lock just before it was taken, and has yet to log its change.
#pragma once

#include "src/server.h"

#include "src/queue/doorbell.h"

extern "C" {
#include "utils/rel.h"
}

namespace pg_gpu {

// Call it with the predicate lock taken. Waits until each of the table's writers has been seen between two changes,
// so that WAL has all that they wrote without finding the lock. Returns false if that takes longer than `limit`.
bool outlast_changes_under_way(Relation relation, Duration limit);

}  // namespace pg_gpu
