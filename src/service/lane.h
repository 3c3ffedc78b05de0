// One stream of a device and its working memory: takes a chunk through the kernels.
//
// A loader starts a chunk and a poller completes it. The memory grows to the largest chunk seen and is then
// reused, so a scan allocates nothing.
#pragma once

#include "src/service/context.h"

namespace pg_gpu {

class Lane {
public:
    explicit Lane(Context& context) : context_(context), stream_(context.device().create_stream()) {}

    [[nodiscard]] Context& context() const { return context_; }
    [[nodiscard]] Slot& slot() const { return *slot_; }

    // Issues all of a claimed chunk's work. If it throws OutOfDeviceMemory, it has issued nothing.
    void start(Slot& slot, Doorbell& bell);
    [[nodiscard]] bool rings_when_done() const { return rings_; }

    // Whether the chunk's result and report are complete.
    bool poll();

private:
    uint8_t* reserve(size_t bytes);
    void start_streamed();
    void qualify(Job& job);
    void report();

    Context& context_;
    std::unique_ptr<Stream> stream_;
    DeviceMemory memory_;
    size_t capacity_ = 0;
    Slot* slot_ = nullptr;
    bool rings_ = false;
};

}  // namespace pg_gpu
