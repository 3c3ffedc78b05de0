#include "src/service/channel_memory.h"

namespace pg_gpu {

uint8_t* ChannelMemory::reserve(size_t bytes) {
    bytes += kOverreadBytes;
    const size_t roomy = align_up(bytes + bytes / 4, size_t{4} << 20);
    if (2 * roomy > capacity_) needed_time_ = Clock::now();
    // It returns to the device when that has room again.
    const bool may_return = tier_ == Tier::kHost && Clock::now() > allocation_time_ + std::chrono::seconds(1);
    const TierStatus& own = context_.status().own();
    const bool has_room = own.channel_bytes + own.cache_bytes + own.running_bytes + 2 * roomy <= own.limit;
    if (bytes <= capacity_ && !(may_return && has_room)) return get();
    surrender();
    allocation_time_ = Clock::now();
    for (const Tier tier : {Tier::kDevice, Tier::kHost}) {
        std::atomic<uint64_t>& counted = context_.status().tier(tier).channel_bytes;
        if (!context_.store().take_room_for_channel(roomy, tier)) continue;
        try {
            memory_ = context_.device().allocate(roomy, tier);
            capacity_ = roomy;
            tier_ = tier;
            break;
        } catch (const OutOfDeviceMemory& error) {
            counted -= roomy;
            context_.status().last_error.assign(error.what());
        }
    }
    return get();
}

DeviceMemory ChannelMemory::surrender() {
    context_.status().tier(tier_).channel_bytes -= std::exchange(capacity_, 0);
    return std::move(memory_);
}

}  // namespace pg_gpu
