// The segments that one device holds, and the memory of its queries, whose blocks are segments with no pages.
// Thread-safe.
//
// Backends decide when a segment or one of its strips goes, by releasing it. Its memory is used again only after every
// chunk that was running at that moment has ended, since an abandoned one may still be reading it.
#pragma once

#include <deque>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <span>

#include "src/service/memory_limits.h"
#include "src/service/slab_pool.h"

namespace pg_gpu {

// What the host knows of a segment.
struct alignas(64) StoredSegment {
    // A scan of the whole segment reads only this first cache line, and its columns.
    SegmentHandle handle;
    uint8_t* start;
    uint32_t first_block = 0;
    uint32_t last_block = 0;
    uint32_t page_count = 0;
    uint32_t rows = 0;
    std::vector<PackedColumn> columns;  // by position, as the device has them

    Tenant tenant;
    Tier tier;
    std::vector<SlabPool::Piece> pieces;  // the first starts with the Segment, and the others are its strips
    Strip::Mask freed_strips = 0;         // whose pieces are now empty
    std::vector<uint32_t> blocks;         // of each page
    std::vector<uint32_t> first_rows;     // of each page, and then the number of rows
};

class SegmentStore {
public:
    SegmentStore(Device& device, Queue& queue, uint32_t device_id);

    // Marks the time during which a chunk may touch segments.
    uint64_t begin_use();
    void end_use(uint64_t use);

    // Returns null if there is no room. The caller fills in the rest before it tells anyone the handle.
    // Each size but the last must be aligned.
    StoredSegment* create(std::span<const size_t> sizes, Tenant tenant, Tier tier);
    // For when a query has been refused so many of the device's own bytes.
    void leave_more_to_queries(size_t bytes);
    // Whether some memory has been released, and waits only for the chunks that are running.
    [[nodiscard]] bool frees_soon();
    // Whether the segment is here and no backend has released it.
    [[nodiscard]] bool holds(SegmentHandle handle);
    // Counts so many more bytes of the channels' memory, if the tier's limit leaves room for them.
    [[nodiscard]] bool take_room_for_channel(size_t bytes, Tier tier);

    // Calls `visit(use, segment)` for each, and a little earlier `prefetch(use, segment)`, since they may all have left
    // the processor's caches. Returns false if one of them is gone.
    template <class Prefetch, class Visit>
    bool visit(std::span<const SegmentUse> uses, Prefetch prefetch, Visit visit) {
        constexpr size_t kAhead = 6;
        const std::shared_lock lock(mutex_);
        for (size_t i = 0; i < uses.size(); ++i) {
            if (i + 2 * kAhead < uses.size()) __builtin_prefetch(in_place_of(uses[i + 2 * kAhead].handle));
            if (const StoredSegment* next = i + kAhead < uses.size() ? find(uses[i + kAhead].handle) : nullptr)
                prefetch(uses[i + kAhead], *next);
            const StoredSegment* segment = find(uses[i].handle);
            if (segment == nullptr) return false;
            visit(uses[i], *segment);
        }
        return true;
    }

    // Frees what backends have released, and follows the settings.
    void tend();

private:
    [[nodiscard]] const StoredSegment* in_place_of(SegmentHandle handle) const {
        const size_t index = (SegmentHandles::index_of(handle) - device_id_) / stride_;
        return index < segments_.size() ? segments_[index].get() : nullptr;
    }
    [[nodiscard]] const StoredSegment* find(SegmentHandle handle) const {
        const StoredSegment* segment = in_place_of(handle);
        return segment != nullptr && segment->handle == handle ? segment : nullptr;
    }
    void collect(bool only_queries = false);
    void update_status();
    std::optional<SlabPool::Piece> allocate(size_t bytes, Tenant tenant, Tier tier);
    std::vector<SlabPool::Piece> allocate_together(std::span<const size_t> sizes, Tenant tenant, Tier tier);
    std::vector<SlabPool::Piece> allocate_apart(std::span<const size_t> sizes, Tenant tenant, Tier tier);
    void retire_released_strips(StoredSegment& segment, uint64_t last_use);
    SlabPool& pool_of(Tenant tenant, Tier tier) {
        return pools_[2 * static_cast<size_t>(tier) + static_cast<size_t>(tenant)];
    }
    [[nodiscard]] DeviceStatus& status() const { return queue_.devices[device_id_]; }

    Queue& queue_;
    uint32_t device_id_;
    uint32_t stride_;  // devices take handle indexes in turn

    std::shared_mutex mutex_;
    MemoryLimits limits_;
    std::array<SlabPool, 4> pools_;  // those of queries keep empty slabs for the next
    std::vector<std::unique_ptr<StoredSegment>> segments_;
    std::vector<uint32_t> free_indexes_;
    std::vector<uint32_t> query_indexes_;  // of the segments whose tenant is a query
    uint64_t releases_seen_ = 0;
    std::deque<std::pair<uint64_t, std::unique_ptr<StoredSegment>>> retired_;  // with the last use begun by then

    std::mutex use_mutex_;
    uint64_t last_use_ = 0;
    std::set<uint64_t> running_uses_;
};

}  // namespace pg_gpu
