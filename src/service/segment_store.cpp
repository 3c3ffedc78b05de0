#include "src/service/segment_store.h"

#include <numeric>

namespace pg_gpu {

SegmentStore::SegmentStore(Device& device, Queue& queue, uint32_t device_id)
    : queue_(queue),
      device_id_(device_id),
      stride_(std::max(queue.device_count.load(), 1U)),
      cache_pool_(device),
      query_pool_(device) {
    // The host's memory is the database's first, so a device that has none of its own takes little of it.
    const size_t free = device.free_memory();
    const bool is_hosts = device.description().takes_host_memory;
    automatic_cache_limit_ = is_hosts ? std::min(free / 16, size_t{1} << 30) : free / 5 * 4;
    automatic_memory_limit_ = is_hosts ? std::min(free / 4, size_t{4} << 30) : free;
    headroom_ = std::min(free / 10, size_t{1} << 30);  // for the channels
    update_status();
}

uint64_t SegmentStore::begin_use() {
    const std::lock_guard lock(use_mutex_);
    running_uses_.insert(++last_use_);
    return last_use_;
}

void SegmentStore::end_use(uint64_t use) {
    const std::lock_guard lock(use_mutex_);
    running_uses_.erase(use);
}

void SegmentStore::update_status() {
    DeviceStatus& status = queue_.devices[device_id_];
    const int64_t cache_size = queue_.cache_size;
    const int64_t memory_limit = queue_.memory_limit;
    const size_t cache_limit = cache_size < 0 ? automatic_cache_limit_ : cache_size;
    if (memory_limit < 0) {
        status.cache_limit = cache_limit;
        status.memory_limit = automatic_memory_limit_ + (cache_limit - std::min(cache_limit, automatic_cache_limit_));
    } else {
        status.cache_limit = std::min<size_t>(cache_limit, cache_size < 0 ? memory_limit / 5 * 4 : memory_limit);
        status.memory_limit = memory_limit;
    }
    status.cache_bytes = cache_pool_.reserved_bytes();
    status.query_bytes = query_pool_.reserved_bytes();
    status.running_bytes = query_pool_.used_bytes();
}

void SegmentStore::retire_released_strips(StoredSegment& segment, uint64_t last_use) {
    const Strip::Mask released = queue_.segments.released_strips(segment.handle) & ~segment.freed_strips;
    if (released == 0) return;
    segment.freed_strips |= released;
    StoredSegment& strips = *retired_.emplace_back(last_use, std::make_unique<StoredSegment>()).second;
    strips.tenant = segment.tenant;
    for (Strip::Mask rest = released; rest != 0; rest &= rest - 1)
        strips.pieces.push_back(std::exchange(segment.pieces.at(1 + std::countr_zero(rest)), {}));
}

// Looking at all of the cache's segments would take a tenth of a short query's time.
void SegmentStore::collect(bool only_queries) {
    std::unique_lock uses(use_mutex_);
    const uint64_t last_use = last_use_;
    const uint64_t oldest_use = running_uses_.empty() ? last_use + 1 : *running_uses_.begin();
    uses.unlock();

    const auto retire_if_released = [&](uint32_t index) {
        if (segments_[index] == nullptr || queue_.segments.is_in_use(segments_[index]->handle)) return false;
        retired_.emplace_back(last_use, std::move(segments_[index]));
        free_indexes_.push_back(index);
        return true;
    };
    std::erase_if(query_indexes_, retire_if_released);
    if (const uint64_t releases = queue_.segments.releases; !only_queries && releases != releases_seen_) {
        for (uint32_t index = 0; index < segments_.size(); ++index) {
            if (segments_[index] != nullptr && segments_[index]->tenant == Tenant::kCache && !retire_if_released(index))
                retire_released_strips(*segments_[index], last_use);
        }
        releases_seen_ = releases;
    }
    for (; !retired_.empty() && retired_.front().first < oldest_use; retired_.pop_front()) {
        const StoredSegment& segment = *retired_.front().second;
        for (const SlabPool::Piece& piece : segment.pieces) {
            if (piece.bytes > 0) pool_of(segment.tenant).release(piece);
        }
    }
    cache_pool_.trim();
}

std::optional<SlabPool::Piece> SegmentStore::allocate(size_t bytes, Tenant tenant) {
    const DeviceStatus& status = queue_.devices[device_id_];
    const size_t others =
        status.channel_bytes + (tenant == Tenant::kCache ? query_pool_ : cache_pool_).reserved_bytes();
    const size_t limit = status.memory_limit - std::min<size_t>(status.memory_limit, others);
    return pool_of(tenant).allocate(
        bytes, tenant == Tenant::kCache ? std::min<size_t>(limit, status.cache_limit) : limit, headroom_);
}

// A segment that lies in one slab keeps no other from being given back.
std::vector<SlabPool::Piece> SegmentStore::allocate_together(std::span<const size_t> sizes, Tenant tenant) {
    std::optional<SlabPool::Piece> rest = allocate(std::reduce(sizes.begin(), sizes.end()), tenant);
    if (!rest) return {};
    std::vector<SlabPool::Piece> pieces;
    for (const size_t size : sizes.first(sizes.size() - 1)) {
        pieces.push_back({rest->start, size});
        rest = {rest->start + size, rest->bytes - size};
    }
    pieces.push_back(*rest);
    return pieces;
}

// For the gaps that evicted columns leave.
std::vector<SlabPool::Piece> SegmentStore::allocate_apart(std::span<const size_t> sizes, Tenant tenant) {
    std::vector<SlabPool::Piece> pieces;
    for (const size_t size : sizes) {
        const std::optional<SlabPool::Piece> piece = allocate(size, tenant);
        if (!piece) {
            for (const SlabPool::Piece& taken : pieces) pool_of(tenant).release(taken);
            return {};
        }
        pieces.push_back(*piece);
    }
    return pieces;
}

bool SegmentStore::holds(SegmentHandle handle) {
    const std::shared_lock lock(mutex_);
    return queue_.segments.is_in_use(handle) && find(handle) != nullptr;
}

bool SegmentStore::make_room_for_channel(size_t bytes) {
    const DeviceStatus& status = queue_.devices[device_id_];
    const auto fits = [&] {
        return status.cache_bytes + status.query_bytes + status.channel_bytes + bytes <= status.memory_limit;
    };
    if (queue_.memory_limit < 0 || fits()) return true;
    const std::lock_guard lock(mutex_);
    collect();
    query_pool_.trim();
    update_status();
    return fits();
}

StoredSegment* SegmentStore::create(std::span<const size_t> sizes, Tenant tenant) {
    const std::lock_guard lock(mutex_);
    collect(tenant == Tenant::kQuery);
    update_status();
    if (free_indexes_.empty()) {
        if ((segments_.size() + 1) * stride_ > SegmentHandles::kCapacity) return nullptr;
        free_indexes_.push_back(static_cast<uint32_t>(segments_.size()));
        segments_.emplace_back();
    }
    std::vector<SlabPool::Piece> pieces = allocate_together(sizes, tenant);
    if (pieces.empty()) {
        collect();
        query_pool_.trim();
        pieces = allocate_together(sizes, tenant);
    }
    if (pieces.empty() && sizes.size() > 1) pieces = allocate_apart(sizes, tenant);
    update_status();
    if (pieces.empty()) return nullptr;
    const uint32_t index = free_indexes_.back();
    free_indexes_.pop_back();
    if (tenant == Tenant::kQuery) query_indexes_.push_back(index);
    segments_[index] = std::make_unique<StoredSegment>();
    segments_[index]->handle = queue_.segments.issue(index * stride_ + device_id_);
    segments_[index]->start = pieces.front().start;
    segments_[index]->tenant = tenant;
    segments_[index]->pieces = std::move(pieces);
    return segments_[index].get();
}

void SegmentStore::tend() {
    constexpr std::chrono::seconds kPatience(10);
    const std::lock_guard lock(mutex_);
    collect();
    const DeviceStatus& status = queue_.devices[device_id_];
    const bool is_over_limit = status.cache_bytes + status.query_bytes + status.channel_bytes > status.memory_limit;
    query_pool_.trim(is_over_limit ? Instant::max() : Clock::now() - kPatience);
    update_status();
}

}  // namespace pg_gpu
