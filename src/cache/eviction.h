// What leaves the cache, and when. An evicted segment stays on its device for as long as a scan has it pinned.
#pragma once

#include "src/cache/directory.h"

namespace pg_gpu {

// The room that the limits leave the cache in one of a device's tiers, or in both, by the directory's count. They need
// the lock.
uint64_t room_on(uint32_t device, Tier tier);
inline uint64_t room_on(uint32_t device) { return room_on(device, Tier::kDevice) + room_on(device, Tier::kHost); }

// The same under pg_gpu.role_cache_size, for the session's limited role.
uint64_t room_for(Oid role);

// The segments that an eviction may take. A table that is pinned keeps its own, except from a lower limit.
struct SegmentFilter {
    std::optional<uint32_t> device{};
    std::optional<Tier> tier{};
    std::optional<Oid> role{};

    [[nodiscard]] bool has(const CachedSegment& segment) const {
        return segment.device == device.value_or(segment.device) && segment.tier == tier.value_or(segment.tier) &&
               segment.role == role.value_or(segment.role);
    }
};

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

// Evicts `bytes` for a table's sake, least recently used first, and returns whether there were any to
// evict. Of its own partition tree it takes only columns that their tables' last scans did not read, so that a table
// larger than the cache keeps a stable part.
bool make_room(CachedTable& table, const SegmentFilter& filter, uint64_t bytes, const Claim& claim);

// Evicts as many of the table's segments from the host's tier as the device's own now has room for, or can take from
// tables that are no longer used. The scan then keeps their pages anew. It is due only now and then, which the first
// function says with any lock.
bool is_due_for_promotion(const CachedTable& table);
void promote(CachedTable& table);

// Marks its fragments' pages as stale, for the scan to keep anew.
void retire_fragments(CachedTable& table, const EndedWriters& ended);

// These two take the lock. They need whole slabs back, which the gaps that single columns leave would not give.

// For a query's sake, evicts segments of `bytes` from the least recently used tables, other than those that were used
// at `since` or later. Returns whether there were any.
bool evict_for_query(uint32_t device, uint64_t bytes, uint64_t since);

// Evicts the least recently used tables from a tier that is over its limit, or from the share that queries need.
void enforce_cache_limits();

}  // namespace pg_gpu
