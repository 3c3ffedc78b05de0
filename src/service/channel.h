// One stream of a device and its working memory. It runs one chunk's step at a time: a loader starts it, and a poller
// completes it.
#pragma once

#include "src/service/paced_stream.h"
#include "src/service/steps/step.h"

namespace pg_gpu {

class Channel {
public:
    explicit Channel(Context& context) : context_(context), stream_(context), memory_(context) {}

    [[nodiscard]] Context& context() const { return context_; }
    [[nodiscard]] Slot& slot() const { return *slot_; }
    [[nodiscard]] ChannelMemory& memory() { return memory_; }

    // Issues a claimed chunk's work, if it has any for the stream.
    Step::Start start(Slot& slot, Doorbell& bell);
    // Of its chunk, for the scheduler, which must not read a finished chunk.
    struct Turn {
        uint32_t streamed_pages;
        bool is_urgent;
        Instant start;  // zero while it is free
    } turn{};
    [[nodiscard]] bool rings_when_done() const { return rings_; }

    // Whether the device is done with the chunk. It may issue more work.
    bool poll();
    // After that: whether the chunk's result and report are complete.
    [[nodiscard]] bool has_succeeded() const { return stream_.is_complete(); }

private:
    void note_timings();

    Context& context_;
    PacedStream stream_;
    ChannelMemory memory_;

    Slot* slot_ = nullptr;
    Doorbell* bell_ = nullptr;
    std::unique_ptr<Step> step_;
    bool rings_ = false;
    bool is_following_up_ = false;
};

}  // namespace pg_gpu
