// The background worker that fills the cache for one database: it loads the tables that are due, or keeps up those that
// are being written. It waits for no lock, and holds a table and a snapshot only for a short transaction at a time.
#include "src/cache/upkeep.h"
#include "src/cache/wal_position.h"
#include "src/feed/loading.h"
#include "src/feed/streaming.h"
#include "src/runtime/background_worker.h"
#include "src/runtime/extension.h"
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

using std::chrono::milliseconds;

void connect(Datum database, const char* activity) {
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();
    BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(database), InvalidOid, 0);
    // A serializable transaction could not start on a standby.
    SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
    // Detoasting locks an index, which REINDEX may hold. The worker then ends, before it could be part of a deadlock.
    SetConfigOption("lock_timeout", "100ms", PGC_SUSET, PGC_S_OVERRIDE);
    pgstat_report_activity(STATE_RUNNING, activity);
}

// To drop, copy or move a database, a session locks it and then waits a few seconds for the others to leave.
bool must_leave_database() {
    LOCKTAG tag;
    SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
    return LockAcquire(&tag, RowExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL;
}

// Calls `work(relation)` in a transaction of its own, unless the table is locked or gone.
template <class Work>
void with_table(Oid table, Work work) {
    StartTransactionCommand();
    if (must_leave_database() || !extension_is_installed()) proc_exit(0);
    Relation relation = ConditionalLockRelationOid(table, AccessShareLock) ? try_relation_open(table, NoLock) : nullptr;
    if (relation != nullptr) {
        const char kind = relation->rd_rel->relkind;
        PushActiveSnapshot(GetTransactionSnapshot());
        if ((kind == RELKIND_RELATION || kind == RELKIND_MATVIEW) && RelationIsPermanent(relation)) work(relation);
        PopActiveSnapshot();
        relation_close(relation, NoLock);
    }
    CommitTransactionCommand();
}

void rest(Duration time) {
    WaitLatch(nullptr, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
              std::min(std::chrono::ceil<milliseconds>(time), milliseconds(1000)).count(), PG_WAIT_EXTENSION);
    CHECK_FOR_INTERRUPTS();
}

// It rests as long as it has worked, and three times as long while queries use the cache.
void load(const TableColumns& table) {
    const auto is_wanted = [&](const FormData_pg_attribute& form) { return table.attributes.test(form.attnum); };
    uint64_t uses = directory().clock;
    bool has_more = true;
    for (Slice slice{0, 0}; std::exchange(has_more, false); slice.first += slice.pages) {
        const Instant start = Clock::now();
        with_table(table.relation, [&](Relation relation) {
            slice.pages = slice_pages(relation, 4 * kMaxSegmentPages);
            has_more = load_slice(relation, stored_columns(relation, is_wanted), slice, SurveyRequest::kBackground) ==
                           nullptr &&
                       uint64_t{slice.first} + slice.pages < RelationGetNumberOfBlocks(relation);
        });
        const uint64_t earlier = std::exchange(uses, directory().clock);
        rest((Clock::now() - start) * (uses == earlier ? 1 : 3));
    }
}

void keep_up(Relation relation) {
    Snapshot snapshot = GetActiveSnapshot();
    const std::optional<UpkeepRound> round =
        UpkeepRound::begin(relation, snapshot, RelationGetNumberOfBlocks(relation));
    if (!round) return;
    ScanStatistics statistics;
    stream_into_cache(relation, snapshot, *round->map, 0, statistics);
    note_pages_left_by_load(relation, snapshot, statistics[Measure::kPagesTooRecent]);
    round->finish(statistics[Measure::kPagesKept], statistics[Measure::kPagesTooRecent]);
}

}  // namespace

WORKER_MAIN(pg_gpu_fill_main) {
    connect(argument, "loading tables into the cache");
    while (const std::optional<TableColumns> table = take_handed_table()) {
        load(*table);
        count_background_load();
    }
}

// It works a tenth of the time, or a third when it is eager. It leaves now and then so that other databases get their
// turn.
WORKER_MAIN(pg_gpu_upkeep_main) {
    connect(argument, "keeping changed pages in the cache");
    const Instant end = Clock::now() + std::chrono::seconds(10);
    bool is_eager = false;
    for (Instant last_work = Clock::now(); Clock::now() < std::min(end, last_work + std::chrono::seconds(2));) {
        if (has_due_tables()) return;
        const Instant start = Clock::now();
        MemoryContextSwitchTo(TopMemoryContext);
        // Where commits do not flush WAL, the follower finds none to read for a while and rests long.
        if (is_eager) catch_up_follower(milliseconds(0), false);
        const UpkeepTurn turn = UpkeepTurn::take();
        for (const Oid table : turn.tables) {
            with_table(table, keep_up);
            last_work = Clock::now();
        }
        is_eager = turn.is_eager;
        if (!is_eager) wake_follower();
        rest(std::max<Duration>((Clock::now() - start) * (is_eager ? 2 : 9), milliseconds(is_eager ? 3 : 10)));
    }
}

}  // namespace pg_gpu
