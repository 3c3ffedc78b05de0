#include "src/service/device_roster.h"

#include <unistd.h>

#include "src/device/device_list.h"
#include "src/service/crashes.h"
#include "src/service/log.h"
#include "src/service/service.h"

namespace pg_gpu {
namespace {

// Loads the driver only when a GPU is asked for.
class Cards {
public:
    const std::vector<DeviceCandidate>& all() {
        if (cards_.empty() && problem_.empty()) {
            try {
                cards_ = cuda_devices();
            } catch (const DeviceError& error) {
                problem_ = error.what();
            }
        }
        return cards_;
    }

    DeviceCandidate find(const DeviceChoice& choice) {
        for (size_t ordinal = 0; ordinal < all().size(); ++ordinal) {
            const DeviceCandidate& card = cards_[ordinal];
            if (choice.kind == DeviceChoice::kUuid ? choice.has_uuid(card.uuid) : choice.ordinal == ordinal)
                return card;
        }
        const std::string name = "GPU " + std::string(choice.text);
        const std::string cause = problem_.empty() ? "the driver shows " + std::to_string(cards_.size()) : problem_;
        return {DeviceKind::kCuda, name, "", name + " of pg_gpu.devices does not exist: " + cause, nullptr};
    }

    std::vector<DeviceCandidate> usable_or_cpu() {
        std::vector<DeviceCandidate> usable;
        for (const DeviceCandidate& card : all()) {
            if (!card.problem.empty()) {
                problem_ += (problem_.empty() ? "" : "; ") + card.name + " cannot be used: " + card.problem;
            } else if (usable.size() < kMaxDevices) {
                usable.push_back(card);
            }
        }
        if (usable.empty()) {
            log_line(problem_ + "; using the CPU device");
            return {cpu_device()};
        }
        if (!problem_.empty()) log_line(problem_);
        return usable;
    }

private:
    std::vector<DeviceCandidate> cards_;
    std::string problem_;
};

std::vector<DeviceCandidate> choose_devices(const std::string& setting) {
    const DeviceList list = DeviceList::parse(setting);
    Cards cards;
    if (list.count == 0) return cards.usable_or_cpu();
    std::vector<DeviceCandidate> chosen;
    for (const DeviceChoice& choice : std::span(list.choices.data(), list.count)) {
        chosen.push_back(choice.kind == DeviceChoice::kCpu ? cpu_device() : cards.find(choice));
    }
    return chosen;
}

}  // namespace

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
    : queue_(queue), shared_buffers_(shared_buffers), candidates_(choose_devices(setting)) {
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

void DeviceRoster::tend() {
    for (Context* context : contexts_) {
        if (context == nullptr) continue;
        DeviceStatus& status = context->status();
        const DeviceCall call(context->id());
        try {
            context->store().tend();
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
