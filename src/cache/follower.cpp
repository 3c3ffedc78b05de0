#include "src/cache/follower.h"

#include "src/cache/eviction.h"
#include "src/cache/wal_changes.h"
#include "src/cache/wal_position.h"
#include "src/runtime/background_worker.h"

extern "C" {
#include "access/xlog.h"
#include "access/xlogrecovery.h"
#include "access/xlogutils.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/wait_event.h"
}

namespace pg_gpu {
namespace {

constexpr long kBusyPauseMs = 10;
constexpr long kIdlePauseMs = 200;
// Between two updates of the directory.
constexpr size_t kMaxChanges = 2048;
constexpr XLogRecPtr kMaxWalBytes = XLogRecPtr{1} << 20;

void (*further_chore)() = nullptr;

class Follower {
public:
    [[noreturn]] void run() {
        while (!ShutdownRequestPending) {
            ResetLatch(MyLatch);
            CHECK_FOR_INTERRUPTS();
            if (ConfigReloadPending) {
                ConfigReloadPending = 0;
                ProcessConfigFile(PGC_SIGHUP);
            }
            const Progress progress = follow_or_drop();
            if (Clock::now() >= next_chores_) do_chores();
            if (progress == Progress::kBehind) continue;
            directory().follower_lags = false;
            WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                      progress == Progress::kCaughtUp ? kBusyPauseMs : kIdlePauseMs, PG_WAIT_EXTENSION);
        }
        proc_exit(1);  // not 0, so that the postmaster starts the worker again unless it is shutting down
    }

private:
    enum class Progress : uint8_t { kNone, kCaughtUp, kBehind };

    void do_chores() {
        enforce_cache_limits();
        further_chore();
        next_chores_ = Clock::now() + std::chrono::milliseconds(kIdlePauseMs);
    }

    Progress follow_or_drop() {
        volatile Progress progress = Progress::kNone;
        MemoryContext memory = CurrentMemoryContext;
        PG_TRY();
        { progress = follow(); }
        PG_CATCH();
        {
            MemoryContextSwitchTo(memory);
            if (directory().is_locked_by_me()) PG_RE_THROW();
            ErrorData* error = CopyErrorData();
            FlushErrorState();
            pgstat_report_wait_end();
            ereport(LOG, errmsg("pg_gpu: the follower lost its place in WAL, so the cache is dropped"),
                    errdetail_internal("%s", error->message));
            FreeErrorData(error);
            close_reader();
            const DirectoryLock lock(LW_EXCLUSIVE);
            directory().drop_all();
        }
        PG_END_TRY();
        return progress;
    }

    void close_reader() {
        if (reader_ != nullptr) XLogReaderFree(std::exchange(reader_, nullptr));
    }

    void seek(XLogRecPtr position) {
        if (reader_ == nullptr) {
            XLogReaderRoutine routine{read_local_xlog_page_no_wait, wal_segment_open, wal_segment_close};
            reader_ = XLogReaderAllocate(wal_segment_size, nullptr, &routine, &reading_);
            if (reader_ == nullptr) ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
        } else if (reader_->EndRecPtr == position && !reading_.end_of_wal) {
            return;
        }
        reading_.end_of_wal = false;
        XLogBeginRead(reader_, start_of_record_at(position));
    }

    Progress follow() {
        Directory& cache = directory();
        cache.lock(LW_SHARED);
        const XLogRecPtr start = cache.is_empty() ? InvalidXLogRecPtr : cache.followed.load();
        cache.unlock();
        if (start == InvalidXLogRecPtr) close_reader();
        const XLogRecPtr available = RecoveryInProgress() ? GetXLogReplayRecPtr(nullptr) : GetFlushRecPtr(nullptr);
        if (start == InvalidXLogRecPtr || start >= available) return Progress::kNone;

        seek(start);
        changes_.clear();
        XLogRecPtr reached = start;
        while (reached < std::min(available, start + kMaxWalBytes) && changes_.size() < kMaxChanges) {
            char* problem = nullptr;
            if (XLogReadRecord(reader_, &problem) == nullptr) {
                if (reading_.end_of_wal) break;  // the flushed WAL ends inside a record
                ereport(ERROR, errmsg_internal("could not read WAL at %X/%X: %s", static_cast<uint32>(reached >> 32),
                                               static_cast<uint32>(reached),
                                               problem != nullptr ? problem : "no reason given"));
            }
            changes_.add(reader_);
            reached = reader_->EndRecPtr;
        }
        if (reached == start) return Progress::kNone;

        cache.lock(LW_EXCLUSIVE);
        changes_.apply();
        // If the cache was emptied and begun again meanwhile, its position is already later.
        cache.followed = std::max(cache.followed.load(), reached);
        cache.unlock();
        cache.follower_progress.ring();
        return reached < available && !reading_.end_of_wal ? Progress::kBehind : Progress::kCaughtUp;
    }

    XLogReaderState* reader_ = nullptr;
    ReadLocalXLogPageNoWaitPrivate reading_{};
    WalChanges changes_;
    Instant next_chores_;
};

}  // namespace

void register_follower(void (*chore)()) {
    further_chore = chore;
    BackgroundWorker worker = describe_worker("pg_gpu follower", "pg_gpu_follower_main", BgWorkerStart_ConsistentState);
    RegisterBackgroundWorker(&worker);
}

WORKER_MAIN(pg_gpu_follower_main) {
    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    BackgroundWorkerUnblockSignals();
    before_shmem_exit([](int /*code*/, Datum /*unused*/) { directory().follower_latch = nullptr; }, 0);
    directory().follower_latch = MyLatch;
    make<Follower>()->run();
}

}  // namespace pg_gpu
