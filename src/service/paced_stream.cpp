#include "src/service/paced_stream.h"

#include "src/switches/switches.h"

namespace pg_gpu {

PacedStream::PacedStream(Context& context)
    : context_(context),
      stream_(context.device().create_stream()),
      state_(context.device().allocate((1 + context.device().description().most_workers) * sizeof(uint32_t),
                                       Tier::kDevice)) {}

void PacedStream::copy_in(void* device, const void* host, size_t bytes) {
    add([=, this](bool /*resumes*/) { stream_->copy_in(device, host, bytes); });
}

void PacedStream::copy_out(void* host, const void* device, size_t bytes) {
    add([=, this](bool /*resumes*/) { stream_->copy_out(host, device, bytes); });
}

void PacedStream::clear(void* device, size_t bytes) {
    add([=, this](bool /*resumes*/) { stream_->clear(device, bytes); });
}

void PacedStream::launch(const Launch& launch) {
    Launch paced = launch;
    paced.pacing = {context_.mapped(&slot_->signals),
                    state(),
                    state() + 1,
                    static_cast<uint32_t>(series_.size() + 1),
                    test_switches().pauses_always ? 0 : Pacing::kSliceTicks,
                    false};
    add([=, this](bool resumes) mutable {
        paced.pacing.resumes = resumes;
        stream_->launch(paced);
    });
}

void PacedStream::mark(Mark mark) {
    add([=, this](bool /*resumes*/) { stream_->mark(mark); });
}

void PacedStream::add(Command command) {
    if (series_.empty()) {
        is_complete_ = true;
        clear_pause();
    }
    issue(series_.emplace_back(std::move(command)), false);
}

void PacedStream::issue(const Command& command, bool resumes) {
    try {
        if (is_complete_) command(resumes);
    } catch (const OutOfDeviceMemory& error) {
        context_.status().last_error.assign(error.what());
        is_complete_ = false;
    }
}

void PacedStream::clear_pause() {
    if (!may_be_paused_) return;
    issue([this](bool /*resumes*/) { stream_->clear(state(), sizeof(uint32_t)); }, false);
    may_be_paused_ = !is_complete_;
}

bool PacedStream::end(Doorbell& bell) {
    bell_ = &bell;
    return stream_->end(bell);
}

bool PacedStream::has_ended() {
    if (!stream_->has_ended()) return false;
    const uint32_t paused = std::exchange(slot_->signals.paused_launch, 0);
    may_be_paused_ = may_be_paused_ || paused != 0;
    if (paused != 0 && !slot_->is_wanted()) is_complete_ = false;
    if (paused == 0 || !is_complete_) {
        series_.clear();
        return true;
    }
    context_.queue().note_progress(*slot_);
    clear_pause();
    for (size_t i = paused - 1; i < series_.size(); ++i) issue(series_[i], i == paused - 1);
    stream_->end(*bell_);
    return false;
}

}  // namespace pg_gpu
