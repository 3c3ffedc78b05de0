#include "src/cache/wal_position.h"

#include "src/cache/directory.h"
#include "src/runtime/waiting.h"

extern "C" {
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogrecovery.h"
}

namespace pg_gpu {
namespace {

constexpr std::chrono::microseconds kSpin(500);

size_t page_header_bytes(XLogRecPtr position) {
    return XLogSegmentOffset(position, wal_segment_size) < XLOG_BLCKSZ ? SizeOfXLogLongPHD : SizeOfXLogShortPHD;
}

}  // namespace

XLogRecPtr start_of_record_at(XLogRecPtr end) { return end % XLOG_BLCKSZ == 0 ? end + page_header_bytes(end) : end; }

XLogRecPtr end_of_wal() {
    if (RecoveryInProgress()) return GetXLogReplayRecPtr(nullptr);
    // This is where the next record will start: after the header, if the last one filled its page.
    const XLogRecPtr next = GetXLogInsertRecPtr();
    const size_t header = page_header_bytes(next);
    return next % XLOG_BLCKSZ == header ? next - header : next;
}

uint64_t follower_lag() {
    const DirectoryLock lock(LW_SHARED);
    const XLogRecPtr end = end_of_wal();
    return directory().is_empty() ? 0 : end - std::min<XLogRecPtr>(end, directory().followed);
}

void wake_follower() {
    if (Latch* latch = directory().follower_latch) SetLatch(latch);
}

bool catch_up_follower(Duration limit, bool is_patient) {
    Directory& cache = directory();
    const XLogRecPtr end = end_of_wal();
    if (cache.followed >= end) return true;
    if (!RecoveryInProgress()) XLogFlush(end);

    const Duration patience = std::chrono::milliseconds(is_patient ? 1000 : 20);
    const Instant deadline = Clock::now() + std::max(limit, patience);
    Instant last_progress = Clock::now();
    for (XLogRecPtr reached = cache.followed;;) {
        const uint32_t seen = cache.follower_progress.rings();
        const XLogRecPtr followed = cache.followed;
        if (followed >= end) return true;
        const Instant now = Clock::now();
        if (std::exchange(reached, followed) != followed) last_progress = now;
        if (now > deadline || now > last_progress + patience) {
            cache.follower_lags = true;
            return false;
        }
        wake_follower();
        if (can_spare_a_core() && MyBackendType == B_BACKEND && cache.follower_progress.spin(seen, kSpin)) continue;
        doze(cache.follower_progress, seen, WaitReason::kFollower, std::chrono::milliseconds(2));
    }
}

}  // namespace pg_gpu
