#include "src/service/channel_memory.h"

namespace pg_gpu {

uint8_t* ChannelMemory::reserve(size_t bytes) {
    bytes += kOverreadBytes;
    const size_t roomy = align_up(bytes + bytes / 4, size_t{4} << 20);
    if (2 * roomy > capacity_) needed_time_ = Clock::now();
    if (bytes <= capacity_) return get();
    surrender();
    if (!context_.store().make_room_for_channel(roomy)) return nullptr;
    try {
        memory_ = context_.device().allocate(roomy);
        context_.status().channel_bytes += capacity_ = roomy;
    } catch (const OutOfDeviceMemory& error) {
        context_.status().last_error.assign(error.what());
    }
    return get();
}

DeviceMemory ChannelMemory::surrender() {
    context_.status().channel_bytes -= std::exchange(capacity_, 0);
    return std::move(memory_);
}

}  // namespace pg_gpu
