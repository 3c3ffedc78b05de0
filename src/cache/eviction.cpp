#include "src/cache/eviction.h"

#include "src/cache/eligibility.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kMaxTinySegments = 32;

// Calls `evict(segment)`, which returns bytes, until they are enough, and returns their sum. The end of the heap goes
// first, since a refill starts at its beginning.
template <class Evict>
uint64_t evict_from(CachedTable& table, const SegmentFilter& filter, uint64_t bytes, Evict evict) {
    uint64_t freed = 0;
    for (uint32_t i = table.segments.size(); i > 0 && freed < bytes;) {
        CachedSegment& segment = table.segments[--i];
        if (filter.has(segment)) freed += evict(segment);
    }
    return freed;
}

uint64_t evict_whole(CachedTable& table, CachedSegment& segment) {
    const uint64_t bytes = segment.bytes;
    directory().evict(table, segment);
    return bytes;
}

// What a table has that was last used then or before.
struct Victim {
    CachedTable* table;
    uint64_t use;

    [[nodiscard]] uint64_t evict(const SegmentFilter& filter, uint64_t bytes) const {
        if (use < table->uses.last) return evict_columns(filter, bytes);
        const uint64_t freed =
            evict_from(*table, filter, bytes, [&](CachedSegment& segment) { return evict_whole(*table, segment); });
        if (freed > 0) table->upkeep.last_scan = Instant();
        if (freed > 0 && table->live_pages == 0) directory().drop(*table);
        return freed;
    }

    [[nodiscard]] uint64_t evict_columns(const SegmentFilter& filter, uint64_t bytes) const {
        PositionSet cold;
        for (uint32_t position = 0; position < table->columns.size(); ++position) {
            if (table->columns[position].uses.last <= use) cold.add(position);
        }
        return evict_from(*table, filter, bytes,
                          [&](CachedSegment& segment) { return directory().evict_columns(*table, segment, cold); });
    }

    bool operator==(const Victim& other) const = default;
};

// It takes whole tables that pass the test, and columns that were last used before `columns_since`.
template <class Test>
uint64_t evict_coldest(const SegmentFilter& filter, uint64_t bytes, Test may_evict, uint64_t columns_since = 0) {
    Vector<Victim> victims;
    directory().for_each_table([&](CachedTable& table) {
        if (may_evict(table)) victims.push_back({&table, table.uses.last});
        if (columns_since == 0 || is_pinned(table)) return;
        for (const CachedColumn& column : table.columns) {
            if (column.holders > 0 && column.uses.last < std::min<uint64_t>(columns_since, table.uses.last))
                victims.push_back({&table, column.uses.last});
        }
    });
    std::ranges::stable_sort(victims, {}, &Victim::use);
    victims.erase(std::unique(victims.begin(), victims.end()), victims.end());
    uint64_t freed = 0;
    for (auto victim = victims.begin(); victim != victims.end() && freed < bytes; ++victim)
        freed += victim->evict(filter, bytes - freed);
    return freed;
}

bool is_tiny(const CachedSegment& segment) {
    const uint32_t least_pages = std::min<uint32_t>(settings.chunk_pages, kMaxSegmentPages) / 16;
    // A few pages may have TOASTed values that fill a chunk.
    return segment.page_count < least_pages && segment.bytes < kMaxSegmentPages / 16 * BLCKSZ;
}

bool is_unpinned(const CachedTable& table) { return !is_pinned(table); }

// The device gives memory back only in whole slabs, so it can take a few rounds.
template <class Test>
uint64_t shrink_to(uint32_t device, Tier tier, uint64_t limit, Test may_evict) {
    const uint64_t used = directory().bytes_on(device, tier);
    const uint64_t bytes = std::max({used - std::min(used, limit), limit / 8, uint64_t{1}});
    return evict_coldest({device, tier}, bytes, may_evict);
}

}  // namespace

uint64_t room_on(uint32_t device, Tier tier) {
    const DeviceStatus& status = queue().devices[device];
    const uint64_t limit = tier == Tier::kDevice ? status.cache_share : status.host().cache_limit;
    return limit - std::min(limit, directory().bytes_on(device, tier));
}

uint64_t room_for(Oid role) {
    const uint64_t limit = static_cast<uint64_t>(settings.role_cache_megabytes) << 20;
    return limit - std::min(limit, directory().bytes_of(role).value_or(limit));
}

bool make_room(CachedTable& table, const SegmentFilter& filter, uint64_t bytes, const Claim& claim) {
    const bool displaces_any = is_pinned(table);
    const auto is_colder = [&](const CachedTable& other) {
        const bool is_same_tree = other.root == table.root && other.file.database == table.file.database;
        return !is_same_tree && (displaces_any || other.uses.last < claim.since) && !is_pinned(other);
    };
    uint64_t freed = evict_coldest(filter, bytes, is_colder, claim.since);
    if (displaces_any) return freed > 0;
    freed += evict_from(table, filter, bytes - std::min(bytes, freed), [&](CachedSegment& segment) {
        const bool is_another_roles = OidIsValid(limited_role()) && segment.role != limited_role();
        return segment.positions.covers(claim.positions) || is_another_roles ? 0 : evict_whole(table, segment);
    });
    return freed > 0;
}

bool is_due_for_promotion(const CachedTable& table) {
    return table.host_bytes > 0 && Clock::now() > table.last_promotion + std::chrono::seconds(10);
}

void promote(CachedTable& table) {
    constexpr std::chrono::minutes kIdleness(5);
    table.last_promotion = Clock::now();
    const bool displaces_any = is_pinned(table);
    const auto may_go = [&](const CachedTable& other) {
        const bool is_idle = other.last_use_time.load() + kIdleness < table.last_promotion;
        return &other != &table && (displaces_any || is_idle) && !is_pinned(other);
    };
    for (uint32_t id = 0; id < devices().size(); ++id) {
        uint64_t wanted = 0;
        const SegmentFilter on_host{id, Tier::kHost};
        table.segments.for_each(
            [&](const CachedSegment& segment) { wanted += on_host.has(segment) ? segment.bytes : 0; });
        // Slabs are never quite full.
        const uint64_t slack = devices()[id].cache_share / 8;
        if (wanted > 0 && room_on(id, Tier::kDevice) < wanted + slack)
            evict_coldest({id, Tier::kDevice}, wanted + slack - room_on(id, Tier::kDevice), may_go);
        uint64_t room = room_on(id, Tier::kDevice);
        const auto evict_if_it_fits = [&](CachedSegment& segment) -> uint64_t {
            if (segment.bytes + slack > room) return 0;
            room -= segment.bytes;
            return evict_whole(table, segment);
        };
        if (evict_from(table, on_host, wanted, evict_if_it_fits) > 0) table.last_load = {};
    }
}

Vector<BlockNumber> fragment_blocks(const CachedTable& table, uint64_t missing, const EndedWriters& ended) {
    Vector<CachedSegment*> worn;
    Vector<CachedSegment*> tiny;
    table.segments.for_each([&](CachedSegment& segment) {
        if (is_tiny(segment)) {
            tiny.push_back(&segment);
        } else if (segment.is_worn() && ended.include(segment.worn_by)) {
            worn.push_back(&segment);
        }
    });
    std::sort(worn.begin(), worn.end(), [](auto* a, auto* b) { return a->live_count < b->live_count; });
    // A large table can wait for enough of them to make a full segment.
    if (tiny.size() > std::clamp(table.segments.size() / 8, kMaxTinySegments, 8 * kMaxTinySegments))
        worn.insert(worn.begin(), tiny.begin(), tiny.end());

    // A segment is worn with a quarter of its pages lost, so this keeps pace.
    const uint64_t enough = std::max<uint64_t>(4 * missing, kMaxSegmentPages);
    Vector<BlockNumber> blocks;
    for (const CachedSegment* segment : worn) {
        if (blocks.size() >= enough) break;
        // With the pages that have moved out of a dense one, so that neighbours in the heap come together again.
        const bool is_dense = segment->last_block - segment->first_block < 2 * segment->page_count;
        for (BlockNumber block = segment->first_block; is_dense && block <= segment->last_block; ++block)
            blocks.push_back(block);
        for (uint32_t page = 0; !is_dense && page < segment->page_count; ++page) {
            if (segment->live.has(page)) blocks.push_back(segment->blocks()[page]);
        }
    }
    return blocks;
}

void retire_fragments(CachedTable& table, const EndedWriters& ended) {
    const uint64_t stale = std::reduce(table.stale_pages.begin(), table.stale_pages.end());
    for (const BlockNumber block : fragment_blocks(table, stale, ended)) directory().disown(table, block, true);
}

bool evict_for_query(uint32_t device, uint64_t bytes, uint64_t since) {
    const DirectoryLock lock(LW_EXCLUSIVE);
    const auto may_go = [&](const CachedTable& table) { return table.uses.last < since && !is_pinned(table); };
    return evict_coldest({device, Tier::kDevice}, bytes, may_go) > 0;
}

void enforce_cache_limits() {
    const DirectoryLock lock(LW_EXCLUSIVE);
    if (settings.cache_megabytes == 0) directory().drop_all();
    for (uint32_t id = 0; id < devices().size(); ++id) {
        const DeviceStatus& status = devices()[id];
        if (!status.is_ready()) continue;
        for (const Tier tier : {Tier::kDevice, Tier::kHost}) {
            const uint64_t limit = status.tier(tier).cache_limit;
            if (status.tier(tier).cache_bytes > limit && shrink_to(id, tier, limit, is_unpinned) == 0)
                shrink_to(id, tier, limit, [](const CachedTable& /*table*/) { return true; });
        }
        // What a running query has pinned stays on the device for now, and more would be evicted in vain.
        const uint64_t share = status.cache_share;
        const bool is_over = directory().bytes_on(id, Tier::kDevice) > share || status.own().running_bytes == 0;
        if (share < status.own().cache_limit && status.own().cache_bytes > share && is_over)
            shrink_to(id, Tier::kDevice, share, is_unpinned);
    }
}

}  // namespace pg_gpu
