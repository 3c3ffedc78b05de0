#include "src/feed/background_fill.h"

#include "src/feed/hot_list.h"
#include "src/feed/loading.h"
#include "src/runtime/background_worker.h"
#include "src/runtime/extension.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"
#include "src/runtime/wanted_tables.h"

extern "C" {
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/wait_event.h"
}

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
        is_restoring_ = is_restoring_ && (worker_ != nullptr || OidIsValid(database_));
        if (is_restoring_ || Clock::now() < next_saving_) return;
        const InContext in(scratch_);
        save_hot_list();
        next_saving_ = Clock::now() + kSavingPause;
    }

private:
    // If no worker slot is free, it is tried again next time.
    void start_worker() {
        if (!OidIsValid(database_)) database_ = hand_out_due_tables();
        if (!OidIsValid(database_)) return;
        BackgroundWorker worker = describe_worker("pg_gpu fill", "pg_gpu_fill_main", BgWorkerStart_ConsistentState);
        worker.bgw_flags |= BGWORKER_BACKEND_DATABASE_CONNECTION;
        worker.bgw_restart_time = BGW_NEVER_RESTART;
        worker.bgw_main_arg = ObjectIdGetDatum(database_);
        if (RegisterDynamicBackgroundWorker(&worker, &worker_)) database_ = InvalidOid;
    }

    std::optional<uint32_t> generation_;  // of the service for which the list was restored
    bool is_restoring_ = false;
    Instant next_saving_;
    Oid database_ = InvalidOid;  // whose tables wait for a worker
    BackgroundWorkerHandle* worker_ = nullptr;
    MemoryContext scratch_;
};

constexpr uint32_t kSlicePages = 4 * kMaxSegmentPages;

// Returns whether the table has more pages, and can be cached.
bool load_from(Relation relation, const TableColumns& table, BlockNumber first) {
    const char kind = relation->rd_rel->relkind;
    if (kind != RELKIND_RELATION && kind != RELKIND_MATVIEW) return false;
    const ColumnSet columns =
        stored_columns(relation, [&](const FormData_pg_attribute& form) { return table.attributes.test(form.attnum); });
    return load_slice(relation, columns, {first, kSlicePages}, SurveyRequest::kBackground) == nullptr &&
           uint64_t{first} + kSlicePages < RelationGetNumberOfBlocks(relation);
}

// To drop, copy or move a database, a session locks it and then waits a few seconds for the others to leave.
bool must_leave_database() {
    LOCKTAG tag;
    SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
    return LockAcquire(&tag, RowExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL;
}

// It rests as long as it has worked, and three times as long while queries use the cache.
void load(const TableColumns& table) {
    constexpr int64_t kLongestRestMs = 1000;
    uint64_t uses = directory().clock;
    bool has_more = true;
    for (BlockNumber first = 0; has_more; first += kSlicePages) {
        const Instant start = Clock::now();
        StartTransactionCommand();
        if (must_leave_database() || !extension_is_installed()) proc_exit(0);
        Relation relation = ConditionalLockRelationOid(table.relation, AccessShareLock)
                                ? try_relation_open(table.relation, NoLock)
                                : nullptr;
        PushActiveSnapshot(GetTransactionSnapshot());
        has_more = relation != nullptr && load_from(relation, table, first);
        if (relation != nullptr) relation_close(relation, NoLock);
        PopActiveSnapshot();
        CommitTransactionCommand();
        const int64_t worked_ms = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start).count();
        const uint64_t earlier = std::exchange(uses, directory().clock);
        WaitLatch(nullptr, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                  std::min(worked_ms * (uses == earlier ? 1 : 3), kLongestRestMs), PG_WAIT_EXTENSION);
        CHECK_FOR_INTERRUPTS();
    }
}

}  // namespace

void tend_background_fills() {
    static Launcher* const launcher = make<Launcher>();
    launcher->tend();
}

WORKER_MAIN(pg_gpu_fill_main) {
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();
    BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(argument), InvalidOid, 0);
    // A serializable transaction could not start on a standby.
    SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
    pgstat_report_activity(STATE_RUNNING, "loading tables into the cache");
    while (const std::optional<TableColumns> table = take_handed_table()) {
        load(*table);
        count_background_load();
    }
}

}  // namespace pg_gpu
