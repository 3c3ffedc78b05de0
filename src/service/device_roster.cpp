#include "src/service/device_roster.h"

#include <unistd.h>

#include "src/service/crashes.h"
#include "src/service/device_choices.h"
#include "src/service/log.h"
#include "src/service/service.h"

namespace pg_gpu {

void record_failure(Queue& queue, uint32_t device, const std::string& error) {
    DeviceStatus& status = queue.devices[device];
    if (status.fail(error)) log_line(device_label(device, status.name.read().data()) + " failed: " + error);
}

void exit_on_fault(const Context& context, const DeviceError& error) {
    static std::mutex first_to_notice;
    first_to_notice.lock();
    record_failure(context.queue(), context.id(), error.what());
    _exit(kDeviceFaultExit);
}

DeviceRoster::DeviceRoster(const std::string& setting, Queue& queue, std::span<uint8_t> shared_buffers)
    : queue_(queue), shared_buffers_(shared_buffers) {
    queue.listing_time = Clock::now();
    const DeviceChoices choices(setting);
    queue.listing_time = Instant();
    if (!choices.remark().empty()) log_line(choices.remark());
    candidates_ = choices.candidates();
    queue.usable_cards = choices.usable_cards();
    queue.lacks_cards = choices.lacks_cards();
    for (uint32_t id = 0; id < candidates_.size(); ++id) {
        const DeviceCandidate& candidate = candidates_[id];
        DeviceStatus& status = queue.devices[id];
        status.kind = candidate.kind;
        status.name.assign(candidate.name);
        status.attributes.assign("");
        status.state = Clock::now() < status.retry_time.load() ? DeviceState::kFailed : DeviceState::kStarting;
        if (!candidate.problem.empty()) record_failure(queue, id, candidate.problem);
    }
    queue.device_count = static_cast<uint32_t>(candidates_.size());
}

void DeviceRoster::open_due(Scheduler& scheduler) {
    for (uint32_t id = 0; id < candidates_.size(); ++id) {
        DeviceStatus& status = queue_.devices[id];
        if (contexts_[id] != nullptr || !candidates_[id].problem.empty() || Clock::now() < status.retry_time.load())
            continue;
        const DeviceCall call(id);
        status.opening_time = Clock::now();
        try {
            auto opened = std::make_unique<Context>(id, candidates_[id], queue_, shared_buffers_, contexts_);
            scheduler.add(*opened);
            contexts_[id] = opened.release();
            status.state = DeviceState::kReady;
        } catch (const DeviceError& error) {
            record_failure(queue_, id, error.what());
        }
        status.opening_time = Instant();
    }
}

void DeviceRoster::tend(Scheduler& scheduler) {
    // Reading a control group's memory costs the kernel half a millisecond.
    const bool looks_at_host = Clock::now() >= next_look_at_host_;
    if (looks_at_host) next_look_at_host_ = Clock::now() + std::chrono::seconds(2);
    for (Context* context : contexts_) {
        if (context == nullptr) continue;
        DeviceStatus& status = context->status();
        const DeviceCall call(context->id());
        try {
            context->store().tend();
            scheduler.trim(context->id());
            if (looks_at_host || !context->device().description().shares_host_memory)
                status.free_memory = context->device().free_memory();
        } catch (const DeviceError& error) {
            exit_on_fault(*context, error);
        }
        // A device that has stayed up for a minute, and done some work, starts with a clean record.
        if (Clock::now() > status.retry_time.load() + std::chrono::minutes(1) && context->has_worked)
            status.failures = 0;
    }
}

}  // namespace pg_gpu
