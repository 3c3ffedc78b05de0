#include "src/service/channel.h"

#include "src/service/crashes.h"

namespace pg_gpu {

Step::Start Channel::start(Slot& slot, Doorbell& bell) {
    const DeviceCall call(context_.id());
    slot_ = &slot;
    stream_.serve(slot);
    stream_.hurry(turn.is_urgent);
    bell_ = &bell;
    is_following_up_ = false;
    slot.report = {};
    slot.report.device = context_.id();
    slot.report.timings.queue = slot.progress_time.load() - slot.queued_time.load();
    const Workplace place{context_, slot, stream_, memory_};
    step_ = std::visit([&](const auto& request) { return make_step(place, request); }, slot.request);
    const Step::Start outcome = step_->start();
    if (outcome == Step::Start::kIssued) {
        rings_ = stream_.end(bell);
    } else {
        step_.reset();
    }
    return outcome;
}

bool Channel::poll() {
    const DeviceCall call(context_.id());
    if (!stream_.has_ended()) return false;
    if (has_succeeded()) {
        note_timings();
        is_following_up_ = !is_following_up_ && slot_->is_wanted() && step_->follow_up();
        if (is_following_up_) {
            stream_.end(*bell_);
            return false;
        }
        step_->count();
    }
    step_.reset();
    return true;
}

void Channel::note_timings() {
    Timings& timings = slot_->report.timings;
    if (is_following_up_ || !step_->has_phases()) {
        timings.kernel += stream_.between(Stream::kStart, Stream::kEnd);
    } else {
        timings.copy_in = stream_.between(Stream::kStart, Stream::kCopiedIn);
        timings.kernel = stream_.between(Stream::kCopiedIn, Stream::kComputed);
        timings.copy_out = stream_.between(Stream::kComputed, Stream::kEnd);
    }
}

}  // namespace pg_gpu
