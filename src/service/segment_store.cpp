#include "src/service/segment_store.h"

namespace pg_gpu {

SegmentStore::SegmentStore(Device& device, Queue& queue, uint32_t device_id)
    : queue_(queue), device_id_(device_id), stride_(std::max(queue.device_count.load(), 1U)), pool_(device) {
    // The host's memory is the database's first, so a device that has none of its own takes little of it.
    const size_t free = device.free_memory();
    automatic_limit_ = device.description().takes_host_memory ? std::min(free / 16, size_t{1} << 30) : free / 5 * 4;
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
    const int64_t setting = queue_.cache_size;
    queue_.devices[device_id_].cache_limit = setting < 0 ? automatic_limit_ : static_cast<size_t>(setting);
    queue_.devices[device_id_].cache_bytes = pool_.reserved_bytes();
}

void SegmentStore::collect() {
    std::unique_lock uses(use_mutex_);
    const uint64_t last_use = last_use_;
    const uint64_t oldest_use = running_uses_.empty() ? last_use + 1 : *running_uses_.begin();
    uses.unlock();

    const uint64_t releases = queue_.segments.releases;
    for (uint32_t index = 0; releases != releases_seen_ && index < segments_.size(); ++index) {
        if (segments_[index] == nullptr || queue_.segments.is_in_use(segments_[index]->handle)) continue;
        retired_.emplace_back(last_use, std::move(segments_[index]));
        free_indexes_.push_back(index);
    }
    releases_seen_ = releases;
    for (; !retired_.empty() && retired_.front().first < oldest_use; retired_.pop_front()) {
        pool_.release(retired_.front().second->memory);
    }
}

StoredSegment* SegmentStore::create(size_t bytes) {
    const std::lock_guard lock(mutex_);
    collect();
    update_status();
    if (free_indexes_.empty()) {
        if ((segments_.size() + 1) * stride_ > SegmentHandles::kCapacity) return nullptr;
        free_indexes_.push_back(static_cast<uint32_t>(segments_.size()));
        segments_.emplace_back();
    }
    const std::optional<SlabPool::Piece> memory =
        pool_.allocate(bytes, queue_.devices[device_id_].cache_limit, headroom_);
    if (!memory) return nullptr;
    update_status();
    const uint32_t index = free_indexes_.back();
    free_indexes_.pop_back();
    segments_[index] = std::make_unique<StoredSegment>();
    segments_[index]->handle = queue_.segments.issue(index * stride_ + device_id_);
    segments_[index]->memory = *memory;
    return segments_[index].get();
}

void SegmentStore::tend() {
    const std::lock_guard lock(mutex_);
    collect();
    update_status();
}

}  // namespace pg_gpu
