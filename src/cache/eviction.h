// What leaves the cache, and when. An evicted segment stays on its device for as long as a scan has it pinned.
#pragma once

#include "src/cache/directory.h"

namespace pg_gpu {

// The room that the limit leaves on a device, by the directory's count. It needs the lock.
uint64_t room_on(uint32_t device);

// Some pages of worn-out and tiny segments, to be kept anew in whole ones along with the `missing` pages. Without that,
// single-page changes would pile up for ever. A worn segment stays until the newest writer that wore it has ended,
// since its pages could not be kept and the next would be as worn. It needs the lock.
Vector<BlockNumber> fragment_blocks(const CachedTable& table, uint64_t missing, const EndedWriters& ended);

// What a scan may displace for the columns that it keeps.
struct Claim {
    uint64_t since;         // tables and columns that were last used before this
    PositionSet positions;  // and, if that is not enough, its table's segments that lack any of these
};

// These need the lock exclusively.

// Evicts `bytes` on a device for a table's sake, least recently used first, and returns whether there were any to
// evict. Of its own partition tree it takes only columns that their tables' last scans did not read, so that a table
// larger than the cache keeps a stable part.
bool make_room(CachedTable& table, uint32_t device, uint64_t bytes, const Claim& claim);

// Marks its fragments' pages as stale, for the scan to keep anew.
void retire_fragments(CachedTable& table, const EndedWriters& ended);

// These two take the lock. They need whole slabs back, which the gaps that single columns leave would not give.

// For a query's sake, evicts segments of `bytes` from the least recently used tables, other than those that were used
// at `since` or later. Returns whether there were any.
bool evict_for_query(uint32_t device, uint64_t bytes, uint64_t since);

// Evicts the least recently used tables from a device that is over its limit.
void enforce_cache_limits();

}  // namespace pg_gpu
