#include "src/cache/eviction.h"

#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kMaxTinySegments = 32;

// Returns the bytes evicted. The end of the heap goes first, since a refill starts at its beginning.
template <class Test>
uint64_t evict_from(CachedTable& table, uint32_t device, uint64_t bytes, Test is_victim) {
    uint64_t freed = 0;
    for (dlist_node* node = table.segments.head.prev; node != &table.segments.head && freed < bytes;) {
        auto& segment = *reinterpret_cast<CachedSegment*>(std::exchange(node, node->prev));
        if (segment.device != device || !is_victim(segment)) continue;
        freed += segment.bytes;
        directory().evict(table, segment);
    }
    return freed;
}

template <class Test>
uint64_t evict_coldest(uint32_t device, uint64_t bytes, Test may_evict) {
    Vector<CachedTable*> victims;
    directory().for_each_table([&](CachedTable& table) {
        if (may_evict(table)) victims.push_back(&table);
    });
    std::sort(victims.begin(), victims.end(), [](auto* a, auto* b) { return a->last_use < b->last_use; });
    uint64_t freed = 0;
    for (auto victim = victims.begin(); victim != victims.end() && freed < bytes; ++victim) {
        const uint64_t taken = evict_from(**victim, device, bytes - freed, [](const CachedSegment&) { return true; });
        if (taken > 0 && (*victim)->live_pages == 0) directory().drop(**victim);
        freed += taken;
    }
    return freed;
}

bool is_tiny(const CachedSegment& segment) {
    return segment.page_count < std::min<uint32_t>(settings.chunk_pages, kMaxSegmentPages) / 16;
}

}  // namespace

uint64_t room_on(uint32_t device) {
    const uint64_t limit = queue().devices[device].cache_limit;
    return limit - std::min(limit, directory().bytes_on(device));
}

bool make_room(CachedTable& table, uint32_t device, uint64_t bytes, uint64_t outdated_positions) {
    uint64_t freed = evict_from(table, device, bytes, [&](const CachedSegment& segment) {
        return (outdated_positions & ~segment.positions) != 0;
    });
    freed += evict_coldest(device, bytes - std::min(bytes, freed), [&](const CachedTable& other) {
        const bool is_same_tree = other.root == table.root && other.file.database == table.file.database;
        return !is_same_tree && other.last_use < table.previous_use;
    });
    return freed > 0;
}

void retire_fragments(CachedTable& table, uint64_t pages, const EndedWriters& ended) {
    Vector<CachedSegment*> worn;
    Vector<CachedSegment*> tiny;
    for_each_in<CachedSegment>(table.segments, [&](CachedSegment& segment) {
        if (is_tiny(segment)) {
            tiny.push_back(&segment);
        } else if (segment.is_worn() && ended.include(segment.worn_by)) {
            worn.push_back(&segment);
        }
    });
    std::sort(worn.begin(), worn.end(), [](auto* a, auto* b) { return a->live_count < b->live_count; });
    if (tiny.size() > kMaxTinySegments) worn.insert(worn.begin(), tiny.begin(), tiny.end());

    for (CachedSegment* segment : worn) ++segment->references;  // retiring one may end another
    const uint64_t floor = table.live_pages - std::min(table.live_pages, pages);
    for (CachedSegment* segment : worn) {
        const bool is_dense = segment->last_block - segment->first_block < 2 * segment->page_count;
        if (table.live_pages <= floor || segment->live_count == 0) continue;
        if (!is_dense) {
            directory().evict(table, *segment, true);
            continue;
        }
        // With the pages that have moved out of it, so that neighbours in the heap come together again.
        for (BlockNumber block = segment->first_block; block <= segment->last_block; ++block) {
            directory().disown(table, block, true);
        }
    }
    for (CachedSegment* segment : worn) segment->release();
}

bool evict_for_query(uint32_t device, uint64_t bytes, uint64_t since) {
    const DirectoryLock lock(LW_EXCLUSIVE);
    return evict_coldest(device, bytes, [&](const CachedTable& table) { return table.last_use < since; }) > 0;
}

void enforce_cache_limits() {
    const DirectoryLock lock(LW_EXCLUSIVE);
    if (settings.cache_megabytes == 0) directory().drop_all();
    for (uint32_t id = 0; id < devices().size(); ++id) {
        // The device gives memory back only in whole slabs, so it can take a few rounds.
        const uint64_t held = devices()[id].cache_bytes;
        const uint64_t limit = devices()[id].cache_limit;
        if (held <= limit || !devices()[id].is_ready()) continue;
        const uint64_t used = directory().bytes_on(id);
        evict_coldest(id, std::max(used - std::min(used, limit), limit / 8), [](const CachedTable&) { return true; });
    }
}

}  // namespace pg_gpu
