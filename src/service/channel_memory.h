// A channel's working memory. It grows to the largest chunk and is then reused, so a scan allocates nothing. It is
// given back when no chunk has needed most of it for a while.
#pragma once

#include "src/service/context.h"

namespace pg_gpu {

class ChannelMemory {
public:
    explicit ChannelMemory(Context& context) : context_(context) {}

    // Returns null if neither tier has room. What it held is not kept.
    uint8_t* reserve(size_t bytes);
    [[nodiscard]] uint8_t* get() const { return memory_.get(); }

    [[nodiscard]] bool was_needed_since(Instant time) const { return needed_time_ > time; }
    // Freeing may wait for the device, so it is left to the caller.
    DeviceMemory surrender();

private:
    Context& context_;
    DeviceMemory memory_;
    size_t capacity_ = 0;
    Tier tier_ = Tier::kDevice;
    Instant allocation_time_;
    Instant needed_time_;
};

}  // namespace pg_gpu
