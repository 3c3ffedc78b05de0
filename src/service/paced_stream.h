// A stream whose launches may pause (kernels/base/pace.h). It remembers the series of commands up to each `end`, and
// issues them again from a launch that has paused, for as long as the chunk is wanted.
//
// A command for which the driver has no memory fails its series, but not the device.
#pragma once

#include "src/service/context.h"

namespace pg_gpu {

class PacedStream final : public Stream {
public:
    explicit PacedStream(Context& context);

    // The chunk that the next commands are for.
    void serve(Slot& slot) { slot_ = &slot; }

    void hurry(bool is_urgent) override { stream_->hurry(is_urgent); }
    void copy_in(void* device, const void* host, size_t bytes) override;
    void copy_out(void* host, const void* device, size_t bytes) override;
    void clear(void* device, size_t bytes) override;
    void launch(const Launch& launch) override;
    void mark(Mark mark) override;
    bool end(Doorbell& bell) override;
    bool has_ended() override;
    Duration between(Mark first, Mark second) override { return stream_->between(first, second); }

    // Once the series has ended: whether all of its work was done.
    [[nodiscard]] bool is_complete() const { return is_complete_; }

private:
    // It is told whether it is the launch that paused.
    using Command = std::function<void(bool resumes)>;

    // On the device: the number of the launch that has paused, and then each worker's next item.
    [[nodiscard]] uint32_t* state() const { return at_offset<uint32_t>(state_.get(), 0); }
    void add(Command command);
    void issue(const Command& command, bool resumes);
    void clear_pause();

    Context& context_;
    std::unique_ptr<Stream> stream_;
    DeviceMemory state_;
    Slot* slot_ = nullptr;
    Doorbell* bell_ = nullptr;
    std::vector<Command> series_;
    bool is_complete_ = true;
    bool may_be_paused_ = true;  // by the device's state
};

}  // namespace pg_gpu
