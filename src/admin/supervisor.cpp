#include "src/admin/supervisor.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/admin/background_worker.h"
#include "src/admin/settings.h"
#include "src/admin/shared_state.h"
#include "src/service/crashes.h"
#include "src/service/service.h"

extern "C" {
#include "lib/stringinfo.h"
#include "postmaster/interrupt.h"
#include "storage/bufmgr.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/ps_status.h"
#include "utils/wait_event.h"
}

namespace pg_gpu {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// Opening a device may compile the kernels and pins shared buffers, so it gets this many times the time of a chunk.
constexpr int kOpeningTimeouts = 30;

volatile sig_atomic_t service_pid = 0;

// Returns the wait status. Safe in a signal handler.
int kill_and_reap() {
    int status = 0;
    const pid_t pid = service_pid;
    if (pid == 0) return status;
    kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    service_pid = 0;
    return status;
}

// Tells backends that whatever the service held is lost. They may reuse its chunks only once it is dead.
void stop_service() {
    kill_and_reap();
    for (DeviceStatus& device : devices()) {
        if (device.is_ready()) device.state = DeviceState::kStarting;
        device.cache_bytes = device.lane_bytes = 0;
        device.opening_time = Instant();
    }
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
    Supervisor() { initStringInfo(&log_); }

    [[noreturn]] void run() {
        while (!ShutdownRequestPending) {
            if (ConfigReloadPending) reload();
            queue().cache_size = settings.cache_megabytes * (int64_t{1} << 20);
            queue().weighs_load = settings.scheduler == Settings::kLeastLoaded;
            if (service_pid == 0) {
                queue().fail_pending();
                if (Clock::now() >= start_time_) start();
            } else if (!relay_log()) {
                bury();
            } else {
                end_if_hung();
            }
            wait();
        }
        proc_exit(1);  // not 0, so that the postmaster starts the worker again unless it is shutting down
    }

private:
    void start() {
        int ends[2];
        started_ = {pstrdup(settings.devices), settings.loader_threads, settings.poller_threads};
        start_time_ = Clock::now();
        if (pipe2(ends, O_CLOEXEC) != 0) ereport(ERROR, errmsg("pg_gpu: could not create a pipe: %m"));
        fflush(nullptr);
        BackgroundWorkerBlockSignals();
        const pid_t pid = fork();
        if (pid == 0) {
            on_exit_reset();
            init_ps_display("pg_gpu service");
            run_service(ends[1], started_, queue(),
                        {reinterpret_cast<uint8_t*>(BufferBlocks), static_cast<size_t>(NBuffers) * BLCKSZ});
        }
        if (pid < 0) ereport(ERROR, errmsg("pg_gpu: could not start the service: %m"));
        service_pid = pid;
        BackgroundWorkerUnblockSignals();
        queue().service_pid = pid;
        close(ends[1]);
        log_pipe_ = ends[0];
        fcntl(log_pipe_, F_SETFL, O_NONBLOCK);
    }

    void stop() {
        stop_service();
        relay_log();
        resetStringInfo(&log_);
        close(std::exchange(log_pipe_, PGINVALID_SOCKET));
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
        const pid_t pid = service_pid;
        const int status = kill_and_reap();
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
        const Instant opening_deadline = Clock::now() - kOpeningTimeouts * timeout;
        const uint32_t opening = queue().opening_since(opening_deadline);
        if (opening == 0 && !queue().is_stuck(timeout)) return;
        const pid_t pid = service_pid;
        kill_and_reap();
        const bool is_explained =
            opening != 0 ? blame(opening, "it did not open in time")
                         : blame(queue().longest_running(), "it held a chunk for longer than pg_gpu.device_timeout");
        if (!is_explained) {
            ereport(
                LOG,
                errmsg("pg_gpu: the service (PID %d) was killed: a chunk waited for longer than pg_gpu.device_timeout",
                       pid),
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
        if (service_pid != 0 && (devices_changed || started_.loader_threads != settings.loader_threads ||
                                 started_.poller_threads != settings.poller_threads)) {
            ereport(LOG, errmsg("pg_gpu: restarting the service for its new settings"));
            stop();
        }
        // Whoever reloads may have mended a device, and should not have to wait for its next turn.
        for (DeviceStatus& device : devices()) device.pardon();
        delay_ = Duration::zero();
        if (devices_changed) {
            queue().device_count = 0;
            for (DeviceStatus& device : queue().devices) device.forget();
        }
    }

    // Returns false once the service has closed its end.
    bool relay_log() {
        std::array<char, 1024> block;
        ssize_t size = 0;
        while ((size = read(log_pipe_, block.data(), block.size())) > 0) {
            for (const char character : std::span(block.data(), size)) {
                if (character != '\n') {
                    appendStringInfoChar(&log_, character);
                    continue;
                }
                ereport(LOG, errmsg_internal("pg_gpu: %s", log_.data));
                resetStringInfo(&log_);
            }
        }
        return size < 0 && (errno == EAGAIN || errno == EINTR);
    }

    void wait() const {
        const bool running = service_pid != 0;
        WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH | (running ? WL_SOCKET_READABLE : 0),
                          log_pipe_, running ? std::min(settings.device_timeout_ms / 4, 1000) : 10, PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();
    }

    ServiceSettings started_{};
    int log_pipe_ = PGINVALID_SOCKET;
    StringInfoData log_{};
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
        kill_and_reap();
        _exit(2);
    });
    before_shmem_exit([](int /*code*/, Datum /*unused*/) { stop_service(); }, 0);
    BackgroundWorkerUnblockSignals();
    make<Supervisor>()->run();
}

}  // namespace pg_gpu
