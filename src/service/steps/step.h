// One request's work on a device. A step lives from when a channel starts it until the device has done with it.
#pragma once

#include "src/service/channel_memory.h"

namespace pg_gpu {

// What a channel lends to its step.
struct Workplace {
    static constexpr size_t kAlignment = 256;  // of the arrays in its memory

    Context& context;
    Slot& slot;
    Stream& stream;
    ChannelMemory& memory;

    [[nodiscard]] uint8_t* buffer() const { return context.queue().buffer(slot); }
    [[nodiscard]] uint8_t* mapped_buffer() const { return context.mapped(buffer()); }
    [[nodiscard]] bool is_host() const { return context.device().description().shares_host_memory; }
};

class Step {
public:
    virtual ~Step() = default;

    enum class Start : uint8_t {
        kRefused,   // the device lacks the memory for it, or a segment that it names
        kFinished,  // it needed nothing of the stream
        kIssued,
    };

    virtual Start start() = 0;
    // Whether it sets the marks between copying in, computing and copying out.
    [[nodiscard]] virtual bool has_phases() const { return true; }
    // Once that work has succeeded, and if the chunk is still wanted. Returns whether it has issued more.
    virtual bool follow_up() { return false; }
    // Once all of it has succeeded.
    virtual void count() const {}
};

// The request must last as long as the step.
std::unique_ptr<Step> make_step(const Workplace& place, const StreamedRequest& request);
std::unique_ptr<Step> make_step(const Workplace& place, const ResidentRequest& request);
std::unique_ptr<Step> make_step(const Workplace& place, const Gauge& gauge);
std::unique_ptr<Step> make_step(const Workplace& place, const MemoryRequest& request);
std::unique_ptr<Step> make_step(const Workplace& place, const PartsRequest& request);
std::unique_ptr<Step> make_step(const Workplace& place, const CommandRequest& request);

}  // namespace pg_gpu
