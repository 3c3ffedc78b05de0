#include "src/service/segment_store.h"

#include <numeric>

namespace pg_gpu {

SegmentStore::SegmentStore(Device& device, Queue& queue, uint32_t device_id)
    : queue_(queue),
      device_id_(device_id),
      stride_(std::max(queue.device_count.load(), 1U)),
      limits_(device, stride_),
      pools_{{{device, Tier::kDevice}, {device, Tier::kDevice}, {device, Tier::kHost}, {device, Tier::kHost}}} {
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
    for (const Tier tier : {Tier::kDevice, Tier::kHost}) {
        TierStatus& counts = status().tier(tier);
        counts.cache_bytes = pool_of(Tenant::kCache, tier).reserved_bytes();
        counts.query_bytes = pool_of(Tenant::kQuery, tier).reserved_bytes();
        counts.running_bytes = pool_of(Tenant::kQuery, tier).used_bytes();
    }
    limits_.publish(queue_, status());
}

void SegmentStore::retire_released_strips(StoredSegment& segment, uint64_t last_use) {
    const Strip::Mask released = queue_.segments.released_strips(segment.handle) & ~segment.freed_strips;
    if (released == 0) return;
    segment.freed_strips |= released;
    StoredSegment& strips = *retired_.emplace_back(last_use, std::make_unique<StoredSegment>()).second;
    strips.tenant = segment.tenant;
    strips.tier = segment.tier;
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
            if (piece.bytes > 0) pool_of(segment.tenant, segment.tier).release(piece);
        }
    }
    for (const Tier tier : {Tier::kDevice, Tier::kHost}) pool_of(Tenant::kCache, tier).trim();
}

std::optional<SlabPool::Piece> SegmentStore::allocate(size_t bytes, Tenant tenant, Tier tier) {
    const TierStatus& counts = status().tier(tier);
    const size_t others = std::max<size_t>(counts.channel_bytes, counts.channel_share()) +
                          pool_of(tenant == Tenant::kCache ? Tenant::kQuery : Tenant::kCache, tier).reserved_bytes();
    size_t limit = counts.limit - std::min<size_t>(counts.limit, others);
    if (tenant == Tenant::kCache)
        limit = std::min<size_t>(limit, tier == Tier::kDevice ? status().cache_share : counts.cache_limit);
    return pool_of(tenant, tier).allocate(bytes, limit, limits_.headroom());
}

// A segment that lies in one slab keeps no other from being given back.
std::vector<SlabPool::Piece> SegmentStore::allocate_together(std::span<const size_t> sizes, Tenant tenant, Tier tier) {
    std::optional<SlabPool::Piece> rest = allocate(std::reduce(sizes.begin(), sizes.end()), tenant, tier);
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
std::vector<SlabPool::Piece> SegmentStore::allocate_apart(std::span<const size_t> sizes, Tenant tenant, Tier tier) {
    std::vector<SlabPool::Piece> pieces;
    for (const size_t size : sizes) {
        const std::optional<SlabPool::Piece> piece = allocate(size, tenant, tier);
        if (!piece) {
            for (const SlabPool::Piece& taken : pieces) pool_of(tenant, tier).release(taken);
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

bool SegmentStore::take_room_for_channel(size_t bytes, Tier tier) {
    const std::lock_guard lock(mutex_);
    TierStatus& counts = status().tier(tier);
    if (counts.bytes() + bytes > counts.limit) {
        collect();
        pool_of(Tenant::kQuery, tier).trim();
        update_status();
    }
    if (counts.bytes() + bytes > counts.limit) return false;
    counts.channel_bytes += bytes;
    return true;
}

void SegmentStore::leave_more_to_queries(size_t bytes) {
    const std::lock_guard lock(mutex_);
    limits_.note_shortage(status().own().running_bytes + bytes);
    update_status();
}

bool SegmentStore::frees_soon() {
    const std::shared_lock lock(mutex_);
    return !retired_.empty();
}

StoredSegment* SegmentStore::create(std::span<const size_t> sizes, Tenant tenant, Tier tier) {
    const std::lock_guard lock(mutex_);
    collect(tenant == Tenant::kQuery);
    update_status();
    if (free_indexes_.empty()) {
        if ((segments_.size() + 1) * stride_ > SegmentHandles::kCapacity) return nullptr;
        free_indexes_.push_back(static_cast<uint32_t>(segments_.size()));
        segments_.emplace_back();
    }
    std::vector<SlabPool::Piece> pieces = allocate_together(sizes, tenant, tier);
    if (pieces.empty()) {
        collect();
        // Asking the driver again costs the next query a millisecond or more, which a full cache would not repay.
        const TierStatus& counts = status().tier(tier);
        const uint64_t share = tier == Tier::kDevice ? status().cache_share : counts.cache_limit;
        if (tenant == Tenant::kQuery || counts.cache_bytes < share) pool_of(Tenant::kQuery, tier).trim();
        pieces = allocate_together(sizes, tenant, tier);
    }
    if (pieces.empty() && sizes.size() > 1) pieces = allocate_apart(sizes, tenant, tier);
    update_status();
    if (pieces.empty()) return nullptr;
    const uint32_t index = free_indexes_.back();
    free_indexes_.pop_back();
    if (tenant == Tenant::kQuery) query_indexes_.push_back(index);
    segments_[index] = std::make_unique<StoredSegment>();
    segments_[index]->handle = queue_.segments.issue(index * stride_ + device_id_);
    segments_[index]->start = pieces.front().start;
    segments_[index]->tenant = tenant;
    segments_[index]->tier = tier;
    segments_[index]->pieces = std::move(pieces);
    return segments_[index].get();
}

void SegmentStore::tend() {
    constexpr std::chrono::seconds kPatience(10);
    const std::lock_guard lock(mutex_);
    collect();
    for (const Tier tier : {Tier::kDevice, Tier::kHost}) {
        const bool is_over_limit = status().tier(tier).bytes() > status().tier(tier).limit;
        pool_of(Tenant::kQuery, tier).trim(is_over_limit ? Instant::max() : Clock::now() - kPatience);
    }
    update_status();
}

}  // namespace pg_gpu
