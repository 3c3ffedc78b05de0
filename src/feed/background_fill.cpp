#include "src/feed/background_fill.h"

#include "src/cache/upkeep.h"
#include "src/feed/hot_list.h"
#include "src/runtime/background_worker.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"
#include "src/runtime/wanted_tables.h"

namespace pg_gpu {
namespace {

class Launcher {
public:
    Launcher() : scratch_(AllocSetContextCreate(CurrentMemoryContext, "pg_gpu hot list", ALLOCSET_SMALL_SIZES)) {}

    void tend() {
        constexpr std::chrono::seconds kSavingPause(2);
        pid_t pid = 0;
        if (worker_ != nullptr && GetBackgroundWorkerPid(worker_, &pid) == BGWH_STOPPED)
            pfree(std::exchange(worker_, nullptr));
        if (!settings.auto_fill || settings.cache_megabytes == 0 || !queue().any_device(DeviceState::kReady) ||
            queue().any_device(DeviceState::kStarting))
            return;
        MemoryContextReset(scratch_);
        if (const uint32_t generation = queue().generation; std::exchange(generation_, generation) != generation) {
            const InContext in(scratch_);
            restore_hot_list();
            is_restoring_ = true;
        }
        if (worker_ == nullptr) start_worker();
        // Until the list has been loaded, the cache has only a part of it.
        is_restoring_ = is_restoring_ && ((worker_ != nullptr && is_loading_) || OidIsValid(database_));
        if (is_restoring_ || Clock::now() < next_saving_) return;
        const InContext in(scratch_);
        save_hot_list();
        next_saving_ = Clock::now() + kSavingPause;
    }

private:
    // If no worker slot is free, it is tried again next time.
    void start_worker() {
        if (!OidIsValid(database_)) database_ = hand_out_due_tables();
        is_loading_ = OidIsValid(database_);
        const Oid database = is_loading_ ? database_ : database_needing_upkeep();
        if (!OidIsValid(database)) return;
        BackgroundWorker worker = describe_worker(
            "pg_gpu fill", is_loading_ ? "pg_gpu_fill_main" : "pg_gpu_upkeep_main", BgWorkerStart_ConsistentState);
        worker.bgw_flags |= BGWORKER_BACKEND_DATABASE_CONNECTION;
        worker.bgw_restart_time = BGW_NEVER_RESTART;
        worker.bgw_main_arg = ObjectIdGetDatum(database);
        if (RegisterDynamicBackgroundWorker(&worker, &worker_)) database_ = InvalidOid;
    }

    std::optional<uint32_t> generation_;  // of the service for which the list was restored
    bool is_restoring_ = false;
    Instant next_saving_;
    Oid database_ = InvalidOid;  // whose tables wait for a worker
    BackgroundWorkerHandle* worker_ = nullptr;
    bool is_loading_ = false;  // or else it keeps tables up
    MemoryContext scratch_;
};

}  // namespace

void tend_background_fills() {
    static Launcher* const launcher = make<Launcher>();
    launcher->tend();
}

}  // namespace pg_gpu
