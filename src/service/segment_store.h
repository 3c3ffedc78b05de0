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

#include "src/queue/queue.h"
#include "src/service/slab_pool.h"

namespace pg_gpu {

// What the host knows of a segment.
struct StoredSegment {
    SegmentHandle handle;
    Tenant tenant;
    std::vector<SlabPool::Piece> pieces;  // the first starts with the Segment, and the others are its strips
    Strip::Mask freed_strips = 0;         // whose pieces are now empty
    std::vector<Column> columns;          // by slot, as the device has them
    std::vector<uint32_t> blocks;         // of each page
    std::vector<uint32_t> first_rows;     // of each page, and then the number of rows

    [[nodiscard]] uint8_t* start() const { return pieces.front().start; }
};

class SegmentStore {
public:
    SegmentStore(Device& device, Queue& queue, uint32_t device_id);

    // Marks the time during which a chunk may touch segments.
    uint64_t begin_use();
    void end_use(uint64_t use);

    // Returns null if there is no room. The caller fills in the rest before it tells anyone the handle.
    // Each size but the last must be aligned.
    StoredSegment* create(std::span<const size_t> sizes, Tenant tenant);
    // Whether the segment is here and no backend has released it.
    [[nodiscard]] bool holds(SegmentHandle handle);
    // Whether pg_gpu.memory_limit leaves room for so many more bytes of the channels' memory.
    [[nodiscard]] bool make_room_for_channel(size_t bytes);

    // Calls `visit(use, segment)` for each. Returns false if one of them is gone.
    template <class Visit>
    bool visit(std::span<const SegmentUse> uses, Visit visit) {
        const std::shared_lock lock(mutex_);
        for (const SegmentUse& use : uses) {
            const size_t index = (SegmentHandles::index_of(use.handle) - device_id_) / stride_;
            if (index >= segments_.size() || segments_[index] == nullptr || segments_[index]->handle != use.handle) {
                return false;
            }
            visit(use, *segments_[index]);
        }
        return true;
    }

    // Frees what backends have released, and follows the settings.
    void tend();

private:
    void collect(bool only_queries = false);
    void update_status();
    std::optional<SlabPool::Piece> allocate(size_t bytes, Tenant tenant);
    std::vector<SlabPool::Piece> allocate_together(std::span<const size_t> sizes, Tenant tenant);
    std::vector<SlabPool::Piece> allocate_apart(std::span<const size_t> sizes, Tenant tenant);
    void retire_released_strips(StoredSegment& segment, uint64_t last_use);
    SlabPool& pool_of(Tenant tenant) { return tenant == Tenant::kCache ? cache_pool_ : query_pool_; }

    Queue& queue_;
    uint32_t device_id_;
    uint32_t stride_;  // devices take handle indexes in turn
    size_t automatic_cache_limit_;
    size_t automatic_memory_limit_;
    size_t headroom_;

    std::shared_mutex mutex_;
    SlabPool cache_pool_;
    SlabPool query_pool_;  // it keeps empty slabs for the next query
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
