// The service's threads. Loaders take chunks from the queue and start them on a channel; pollers wait for the channels
// and wake the backends; the main thread opens devices, and a keeper tends them. None ever stops: the supervisor
// ends the process.
#include "src/service/service.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <deque>
#include <thread>
#include <utility>

#include "src/service/crashes.h"
#include "src/service/device_choices.h"
#include "src/service/device_roster.h"
#include "src/service/isolation.h"
#include "src/service/log.h"

namespace pg_gpu {
namespace {

using namespace std::chrono_literals;

// Waking a sleeping thread can take as long as a whole resident scan, so a thread that has just had work for a
// GPU spins for a while first.
Duration spin_after_work(const Channel& channel) {
    return !channel.rings_when_done() && can_spare_a_core() ? Duration(2ms) : Duration::zero();
}

[[noreturn]] void exit_on(const std::exception& error) {
    log_line(std::string("the service cannot go on: ") + error.what());
    _exit(1);
}

template <class Work>
void start_thread(const std::string& name, Work work) {
    std::thread([name, work] {
        pthread_setname_np(pthread_self(), name.c_str());
        try {
            work();
        } catch (const std::exception& error) {
            exit_on(error);
        }
    }).detach();
}

class Poller {
public:
    explicit Poller(Scheduler& scheduler) : scheduler_(scheduler) {}

    Doorbell& bell() { return bell_; }

    void watch(Channel& channel) {
        {
            const std::lock_guard lock(mutex_);
            arrivals_.push_back(&channel);
        }
        bell_.ring();
    }

    [[noreturn]] void run() {
        for (;;) {
            const uint32_t seen = bell_.rings();
            {
                const std::lock_guard lock(mutex_);
                for (Channel* channel : arrivals_) spin_until_ = Clock::now() + spin_after_work(*channel);
                channels_.insert(channels_.end(), arrivals_.begin(), arrivals_.end());
                arrivals_.clear();
            }
            std::erase_if(channels_, [this](Channel* channel) { return complete(*channel); });
            const bool must_poll = std::any_of(channels_.begin(), channels_.end(),
                                               [](Channel* channel) { return !channel->rings_when_done(); });
            if (Clock::now() < spin_until_) {
                // A pause between queries, which take a lock in the driver that loaders need too.
                static_cast<void>(bell_.spin(seen, 2us));
            } else {
                bell_.sleep(seen, must_poll ? Duration(30us) : Duration(1h));
            }
        }
    }

private:
    bool complete(Channel& channel) {
        try {
            if (!channel.poll()) return false;
        } catch (const DeviceError& error) {
            exit_on_fault(channel.context(), error);
        }
        spin_until_ = Clock::now() + spin_after_work(channel);
        const SegmentHandle kept = channel.slot().report.segment;
        // A chunk that was given up says nothing of the device.
        const bool was_refused = !channel.has_succeeded() && channel.slot().is_wanted();
        if (!channel.slot().finish(channel.has_succeeded())) channel.context().queue().segments.release(kept);
        scheduler_.release(channel, !was_refused);
        return true;
    }

    Scheduler& scheduler_;
    Doorbell bell_;
    std::mutex mutex_;
    std::vector<Channel*> arrivals_;
    std::vector<Channel*> channels_;
    Instant spin_until_;
};

class Service {
public:
    Service(const ServiceSettings& settings, Queue& queue) : queue_(queue), scheduler_(queue) {
        for (int i = 0; i < settings.poller_threads; ++i) {
            Poller* poller = &pollers_.emplace_back(scheduler_);
            start_thread("gpu poller " + std::to_string(i), [poller] { poller->run(); });
        }
        for (int i = 0; i < settings.loader_threads; ++i) {
            start_thread("gpu loader " + std::to_string(i), [this] { load(); });
        }
    }

    [[noreturn]] void tend(DeviceRoster& roster) {
        start_thread("gpu keeper", [this, &roster] {
            for (;; std::this_thread::sleep_for(100ms)) roster.tend(scheduler_);
        });
        for (;; std::this_thread::sleep_for(100ms)) roster.open_due(scheduler_);
    }

private:
    [[noreturn]] void load() {
        Duration spin{};
        for (;;) {
            const uint32_t seen = queue_.work.rings();
            if (const std::optional<Scheduler::Assignment> work = scheduler_.assign()) {
                spin = start(*work->slot, *work->channel);
            } else if (!queue_.work.spin(seen, std::exchange(spin, Duration::zero()))) {
                queue_.work.sleep(seen, 1h);
            }
        }
    }

    // Returns how long it is worth spinning for more.
    Duration start(Slot& slot, Channel& channel) {
        Poller& poller = pollers_[next_poller_++ % pollers_.size()];
        try {
            if (const Step::Start outcome = channel.start(slot, poller.bell()); outcome != Step::Start::kIssued) {
                const bool has_run = outcome == Step::Start::kFinished;
                const Duration spin = has_run ? spin_after_work(channel) : Duration::zero();
                const SegmentHandle kept = slot.report.segment;
                if (!slot.finish(has_run)) queue_.segments.release(kept);
                scheduler_.release(channel, has_run);
                return spin;
            }
        } catch (const DeviceError& error) {
            exit_on_fault(channel.context(), error);
        }
        const Duration spin = spin_after_work(channel);
        poller.watch(channel);
        return spin;
    }

    Queue& queue_;
    Scheduler scheduler_;
    std::deque<Poller> pollers_;
    std::atomic<uint32_t> next_poller_{0};
};

}  // namespace

void run_scout(int log_pipe, const char* devices, Queue& queue) noexcept {
    try {
        set_log_pipe(log_pipe);
        isolate_process(log_pipe, &queue, {});
        _exit(DeviceChoices(devices).usable_cards() > queue.usable_cards ? kFoundCardsExit : 0);
    } catch (const std::exception& error) {
        exit_on(error);
    }
}

void run_service(int log_pipe, const ServiceSettings& settings, Queue& queue,
                 std::span<uint8_t> shared_buffers) noexcept {
    try {
        set_log_pipe(log_pipe);
        if (!isolate_process(log_pipe, &queue, shared_buffers)) shared_buffers = {};
        report_crashes_to(queue.crashed_in);
        prctl(PR_SET_TIMERSLACK, 1000);  // nanoseconds: pollers sleep for a few microseconds
        // Never destroyed, since its threads use it until the process ends.
        Service& service = *new Service(settings, queue);
        service.tend(*new DeviceRoster(settings.devices, queue, shared_buffers));
    } catch (const std::exception& error) {
        exit_on(error);
    }
}

}  // namespace pg_gpu
