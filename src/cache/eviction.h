// What leaves the cache, and when. An evicted segment stays on its device for as long as a scan has it pinned.
#pragma once

#include "src/cache/directory.h"

namespace pg_gpu {

// The room that the limit leaves on a device, by the directory's count. It needs the lock.
uint64_t room_on(uint32_t device);

// These need the lock exclusively.

// Evicts segments of `bytes` on a device for a table's sake, and returns whether there were any to evict.
// A table displaces only those that have not been used since before its last two scans, and never its own tree:
// so a one-off scan evicts nothing, and a table larger than the cache keeps a stable part. `outdated_positions`, if not
// zero, also lets it displace its own segments that lack any of them.
bool make_room(CachedTable& table, uint32_t device, uint64_t bytes, uint64_t outdated_positions);

// Marks up to about `pages` more pages as stale, so that the scan which refills them replaces worn-out and tiny
// segments with whole ones. Without this, single-page changes would pile up for ever. A worn segment stays until the
// newest writer that wore it has ended, since its pages could not be kept and the next would be as worn.
void retire_fragments(CachedTable& table, uint64_t pages, const EndedWriters& ended);

// This takes the lock. For a query's sake, it evicts segments of `bytes` from the least recently used tables, other
// than those that were used at `since` or later. Returns whether there were any.
bool evict_for_query(uint32_t device, uint64_t bytes, uint64_t since);

// This takes the lock. It evicts the least recently used tables from a device that is over its limit.
void enforce_cache_limits();

}  // namespace pg_gpu
