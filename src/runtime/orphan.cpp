#include "src/runtime/orphan.h"

#include "src/device/host_memory.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "storage/ipc.h"
#include "storage/pg_shmem.h"
#include "utils/guc.h"
}

namespace pg_gpu {
namespace {

// Its first thread is a zombie while the others are still ending.
bool has_ended(pid_t pid) {
    const std::string status = "/proc/" + std::to_string(pid) + "/status";
    const std::string state = system_value(status, "State");
    return state.empty() || (state.starts_with('Z') && system_value(status, "Threads") == "1");
}

void await_orphan(int /*code*/, Datum /*unused*/) {
    const pid_t pid = queue().service_pid;
    const Instant deadline = Clock::now() + std::chrono::milliseconds(settings.device_timeout_ms);
    while (pid != 0 && !has_ended(pid)) {
        pg_usleep(10000);
        if (Clock::now() < deadline) continue;
        const bool insists = huge_pages == HUGE_PAGES_ON;
        ereport(LOG, errmsg("pg_gpu: the old service (PID %d) has not ended", pid),
                insists ? errdetail("It may hold huge pages, so huge_pages is now \"try\".") : 0);
        if (insists) SetConfigOption("huge_pages", "try", PGC_POSTMASTER, PGC_S_OVERRIDE);
        return;
    }
}

}  // namespace

void await_orphan_at_exit() { on_shmem_exit(await_orphan, 0); }

}  // namespace pg_gpu
