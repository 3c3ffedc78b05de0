#include "src/feed/prewarm.h"

#include "src/feed/loading.h"
#include "src/runtime/background_worker.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"
#include "src/runtime/table_names.h"

extern "C" {
#include "access/xact.h"
#include "catalog/namespace.h"
#include "nodes/makefuncs.h"
#include "tcop/tcopprot.h"
#include "utils/snapmgr.h"
}

namespace pg_gpu {
namespace {

std::optional<TableName> listed_table(size_t index) {
    const std::optional<Vector<TableName>> names = parse_table_names(settings.prewarm);
    if (!names || index >= names->size()) return std::nullopt;
    return (*names)[index];
}

class Prewarmer {
public:
    Prewarmer();
    void tend();

private:
    bool start_worker();

    char* list_ = pstrdup("");
    uint32_t generation_ = 0;
    size_t next_ = 0;  // in the list
    BackgroundWorkerHandle* worker_ = nullptr;
    MemoryContext scratch_;
};

Prewarmer::Prewarmer()
    : scratch_(AllocSetContextCreate(CurrentMemoryContext, "pg_gpu prewarm", ALLOCSET_SMALL_SIZES)) {}

void Prewarmer::tend() {
    pid_t pid = 0;
    if (worker_ != nullptr && GetBackgroundWorkerPid(worker_, &pid) != BGWH_STOPPED) return;
    if (worker_ != nullptr) pfree(std::exchange(worker_, nullptr));
    if (generation_ != queue().generation || strcmp(list_, settings.prewarm) != 0) {
        generation_ = queue().generation;
        pfree(std::exchange(list_, pstrdup(settings.prewarm)));
        next_ = 0;
    }
    const bool can_load = settings.cache_megabytes != 0 && queue().any_device(DeviceState::kReady) &&
                          !queue().any_device(DeviceState::kStarting);
    if (can_load && start_worker()) ++next_;
}

// If no worker slot is free, it is tried again next time.
bool Prewarmer::start_worker() {
    MemoryContextReset(scratch_);
    if (const InContext in(scratch_); !listed_table(next_)) return false;
    BackgroundWorker worker = describe_worker("pg_gpu prewarm", "pg_gpu_prewarm_main", BgWorkerStart_ConsistentState);
    worker.bgw_flags |= BGWORKER_BACKEND_DATABASE_CONNECTION;
    worker.bgw_restart_time = BGW_NEVER_RESTART;
    worker.bgw_main_arg = next_;
    return RegisterDynamicBackgroundWorker(&worker, &worker_);
}

}  // namespace

void tend_prewarming() {
    static Prewarmer* const prewarmer = make<Prewarmer>();
    prewarmer->tend();
}

WORKER_MAIN(pg_gpu_prewarm_main) {
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();
    const std::optional<TableName> name = listed_table(argument);
    if (!name) return;
    const auto name_table = [](void* listed) {
        const TableName& table = *static_cast<TableName*>(listed);
        errcontext("pg_gpu: prewarming %s.%s.%s", table.database, table.schema, table.table);
    };
    ErrorContextCallback context{error_context_stack, name_table, as<TableName>(&*name)};
    error_context_stack = &context;
    BackgroundWorkerInitializeConnection(name->database, nullptr, 0);
    StartTransactionCommand();
    PushActiveSnapshot(GetTransactionSnapshot());
    const Oid relation =
        RangeVarGetRelid(makeRangeVar(pstrdup(name->schema), pstrdup(name->table), -1), AccessShareLock, true);
    if (OidIsValid(relation)) check_is_table(relation);
    const size_t pages = OidIsValid(relation) ? load_tree(relation, nullptr) : 0;
    error_context_stack = context.previous;
    if (OidIsValid(relation)) {
        ereport(LOG, errmsg("pg_gpu: prewarmed %s.%s.%s: %zu pages are resident", name->database, name->schema,
                            name->table, pages));
    } else {
        ereport(WARNING, errmsg("pg_gpu: table %s.%s.%s of pg_gpu.prewarm does not exist", name->database, name->schema,
                                name->table));
    }
    PopActiveSnapshot();
    CommitTransactionCommand();
}

}  // namespace pg_gpu
