#include "src/service/memory_limits.h"

#include "src/device/host_memory.h"

namespace pg_gpu {

// The host's memory is the database's first, so a device that has none of its own takes little of it.
MemoryLimits::MemoryLimits(Device& device, uint32_t device_count)
    : takes_host_memory_(device.description().takes_host_memory) {
    const size_t free = device.free_memory();
    const size_t host_share = available_host_memory() / 4 / device_count;
    automatic_cache_limit_ = takes_host_memory_ ? std::min(free / 16, size_t{1} << 30) : free / 5 * 4;
    automatic_limit_ = takes_host_memory_ ? std::min(free / 4, size_t{4} << 30) : free;
    automatic_host_limit_ = takes_host_memory_ ? std::min(host_share / 2, size_t{2} << 30) : host_share;
    headroom_ = std::min(free / 10, size_t{1} << 30);
}

void MemoryLimits::note_shortage(size_t bytes) {
    query_share_ = std::max(query_share_, bytes + bytes / 4);
    query_share_time_ = Clock::now();
}

void MemoryLimits::publish(const Queue& queue, DeviceStatus& status) {
    constexpr std::chrono::minutes kPatience(10);
    const auto given_or = [](int64_t setting, size_t automatic) {
        return setting < 0 ? automatic : static_cast<size_t>(setting);
    };
    const int64_t cache_size = queue.cache_size;
    const int64_t memory_limit = queue.memory_limit;
    TierStatus& own = status.tier(Tier::kDevice);
    const size_t cache_limit = given_or(cache_size, automatic_cache_limit_);
    const size_t raised = cache_limit - std::min(cache_limit, automatic_cache_limit_);
    own.limit = given_or(memory_limit, automatic_limit_ + raised + raised / 7);
    own.cache_limit =
        std::min<size_t>(cache_limit, memory_limit >= 0 && cache_size < 0 ? own.limit / 5 * 4 : own.limit.load());

    // Whoever sizes the cache by hand means all of it. And a second tier of the same RAM gains nothing by itself.
    TierStatus& host = status.tier(Tier::kHost);
    const bool caches_on_host = cache_size < 0 && (!takes_host_memory_ || memory_limit >= 0);
    const int64_t host_cache_size = cache_size == 0 ? 0 : queue.host_cache_size.load();
    host.limit =
        given_or(queue.host_memory_limit, std::max<size_t>(automatic_host_limit_, 2 * given_or(host_cache_size, 0)));
    host.cache_limit = std::min(given_or(host_cache_size, caches_on_host ? host.limit / 2 : 0), host.usable());

    const size_t query_share = std::min(query_share_, own.usable() / 2);
    if (2 * own.running_bytes > query_share) query_share_time_ = Clock::now();
    if (host.cache_limit == 0 || Clock::now() > query_share_time_ + kPatience) query_share_ = 0;
    status.cache_share = std::min<size_t>(own.cache_limit, own.usable() - std::min(query_share_, query_share));
}

}  // namespace pg_gpu
