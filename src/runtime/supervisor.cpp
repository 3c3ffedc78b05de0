#include "src/runtime/supervisor.h"

#include <sys/wait.h>
#include <unistd.h>

#include "src/runtime/background_worker.h"
#include "src/runtime/scout.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"
#include "src/service/crashes.h"
#include "src/service/service.h"

extern "C" {
#include "postmaster/interrupt.h"
#include "storage/bufmgr.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/wait_event.h"
}

namespace pg_gpu {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// Opening a device may compile the kernels and pins shared buffers, so it gets this many times the time of a chunk.
constexpr int kOpeningTimeouts = 30;

ChildProcess service;
Scout scout;

// Safe in a signal handler.
void kill_children() {
    service.kill_and_reap();
    scout.process().kill_and_reap();
}

Duration opening_limit() { return kOpeningTimeouts * milliseconds(settings.device_timeout_ms); }

// For when their numbers come to mean other devices.
void forget_devices() {
    queue().device_count = 0;
    for (DeviceStatus& device : queue().devices) device.forget();
}

// Tells backends that whatever the service held is lost. They may reuse its chunks only once it is dead.
void stop_service() {
    kill_children();
    for (DeviceStatus& device : devices()) {
        if (device.is_ready()) device.state = DeviceState::kStarting;
        for (TierStatus& tier : device.tiers)
            tier.cache_bytes = tier.channel_bytes = tier.query_bytes = tier.running_bytes = 0;
        device.opening_time = Instant();
    }
    queue().listing_time = Instant();
    queue().lacks_cards = false;
    queue().service_pid = 0;
    ++queue().generation;
    queue().fail_pending();
}

bool is_crash(int status) {
    return WIFSIGNALED(status) && std::count(kCrashSignals.begin(), kCrashSignals.end(), WTERMSIG(status)) > 0;
}

// Backs the device off if there is just one suspect.
bool blame(uint32_t suspects, const char* error) {
    if (!std::has_single_bit(suspects)) return false;
    const int id = std::countr_zero(suspects);
    DeviceStatus& device = queue().devices[id];
    if (device.fail(error))
        ereport(LOG, errmsg("pg_gpu: device %d (%s) failed: %s", id, device.name.read().data(), error));
    return true;
}

class Supervisor {
public:
    [[noreturn]] void run() {
        while (!ShutdownRequestPending) {
            if (ConfigReloadPending) reload();
            queue().cache_size = settings.cache_megabytes * (int64_t{1} << 20);
            queue().memory_limit = settings.memory_megabytes * (int64_t{1} << 20);
            queue().host_cache_size = settings.host_cache_megabytes * (int64_t{1} << 20);
            queue().host_memory_limit = settings.host_memory_megabytes * (int64_t{1} << 20);
            queue().weighs_load = settings.scheduler == Settings::kLeastLoaded;
            if (service.pid() == 0) {
                queue().fail_pending();
                if (Clock::now() >= start_time_) start();
            } else if (!service.relay_log()) {
                bury();
            } else if (scout.has_found_cards(opening_limit())) {
                ereport(LOG, errmsg("pg_gpu: restarting the service for a GPU that has become available"));
                stop();
                forget_devices();
            } else {
                end_if_hung();
            }
            wait();
        }
        proc_exit(1);  // not 0, so that the postmaster starts the worker again unless it is shutting down
    }

private:
    void start() {
        started_ = {pstrdup(settings.devices), settings.loader_threads, settings.poller_threads};
        start_time_ = Clock::now();
        service.start("pg_gpu service", [this](int log_pipe) {
            run_service(log_pipe, started_, queue(),
                        {reinterpret_cast<uint8_t*>(BufferBlocks), static_cast<size_t>(NBuffers) * BLCKSZ});
        });
        queue().service_pid = service.pid();
        scout.reset();
    }

    void stop() {
        stop_service();
        service.stop();
        pfree(const_cast<char*>(started_.devices));
    }

    // A service that keeps dying young is started less and less often, unless a device is backed off in its place.
    void replace(bool is_explained) {
        stop();
        ++queue().restarts;
        const bool died_young = !is_explained && Clock::now() - start_time_ < seconds(2);
        delay_ = died_young ? std::clamp<Duration>(2 * delay_, milliseconds(50), seconds(3)) : Duration::zero();
        start_time_ = Clock::now() + delay_;
    }

    // After a death that nobody asked for.
    void bury() {
        const pid_t pid = service.pid();
        const int status = service.kill_and_reap();
        const uint32_t called = queue().crashed_in.exchange(0);
        const uint32_t busy = called != 0 ? called : queue().running();
        char* cause = wait_result_to_str(status);
        char* error = psprintf("the service crashed while using it: %s", cause);
        const bool is_explained =
            (WIFEXITED(status) && WEXITSTATUS(status) == kDeviceFaultExit) || (is_crash(status) && blame(busy, error));
        if (!is_explained) {
            ereport(LOG, errmsg("pg_gpu: the service (PID %d) ended: %s", pid, cause),
                    errdetail("Queries carry on without it, and it will be restarted."));
        }
        pfree(error);
        pfree(cause);
        replace(is_explained);
    }

    void end_if_hung() {
        const milliseconds timeout(settings.device_timeout_ms);
        const Instant opening_deadline = Clock::now() - opening_limit();
        const uint32_t opening = queue().opening_since(opening_deadline);
        const Instant listing_time = queue().listing_time;
        const bool is_listing = listing_time != Instant() && listing_time < opening_deadline;
        if (opening == 0 && !is_listing && !queue().is_stuck(timeout)) return;
        const pid_t pid = service.pid();
        service.kill_and_reap();
        const bool is_explained = opening != 0 ? blame(opening, "it did not open in time")
                                               : blame(queue().longest_running(),
                                                       "it made no progress for longer than pg_gpu.device_timeout");
        if (!is_explained) {
            ereport(LOG,
                    errmsg("pg_gpu: the service (PID %d) was killed: %s", pid,
                           is_listing ? "the driver did not list its cards in time"
                                      : "a chunk waited for longer than pg_gpu.device_timeout"),
                    errdetail("Queries carry on without it, and it will be restarted."));
        }
        replace(is_explained);
    }

    void reload() {
        ConfigReloadPending = 0;
        char* old_devices = pstrdup(settings.devices);
        ProcessConfigFile(PGC_SIGHUP);
        const bool devices_changed = strcmp(old_devices, settings.devices) != 0;
        pfree(old_devices);
        if (service.pid() != 0 && (devices_changed || started_.loader_threads != settings.loader_threads ||
                                   started_.poller_threads != settings.poller_threads)) {
            ereport(LOG, errmsg("pg_gpu: restarting the service for its new settings"));
            stop();
        }
        // Whoever reloads may have mended a device, and should not have to wait for its next turn.
        for (DeviceStatus& device : devices()) device.pardon();
        delay_ = Duration::zero();
        scout.reset();
        if (devices_changed) forget_devices();
    }

    static void wait() {
        const bool running = service.pid() != 0;
        WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH | (running ? WL_SOCKET_READABLE : 0),
                          service.log_pipe(), running ? std::min(settings.device_timeout_ms / 4, 1000) : 10,
                          PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();
    }

    ServiceSettings started_{};
    Instant start_time_;  // of the running service, or of the next
    Duration delay_{};
};

}  // namespace

void register_supervisor() {
    BackgroundWorker worker =
        describe_worker("pg_gpu supervisor", "pg_gpu_supervisor_main", BgWorkerStart_PostmasterStart);
    RegisterBackgroundWorker(&worker);
}

WORKER_MAIN(pg_gpu_supervisor_main) {
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    pqsignal(SIGQUIT, [](int /*signal*/) {
        kill_children();
        _exit(2);
    });
    before_shmem_exit([](int /*code*/, Datum /*unused*/) { stop_service(); }, 0);
    BackgroundWorkerUnblockSignals();
    make<Supervisor>()->run();
}

}  // namespace pg_gpu
