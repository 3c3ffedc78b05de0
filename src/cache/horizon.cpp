#include "src/cache/horizon.h"

extern "C" {
#include "access/xact.h"
#include "utils/snapmgr.h"
}

namespace pg_gpu {

EndedWriters::EndedWriters(Snapshot snapshot) : snapshot_(snapshot), end_(snapshot->xmax) {
    const FullTransactionId next = ReadNextFullTransactionId();
    xmin_ = U64FromFullTransactionId(next) - static_cast<int32>(XidFromFullTransactionId(next) - snapshot->xmin);

    // A standby lists transactions among the subtransactions, and no snapshot lists its own.
    Vector<TransactionId> running = snapshot->takenDuringRecovery
                                        ? Vector<TransactionId>(snapshot->subxip, snapshot->subxip + snapshot->subxcnt)
                                        : Vector<TransactionId>(snapshot->xip, snapshot->xip + snapshot->xcnt);
    if (TransactionIdIsValid(GetTopTransactionIdIfAny())) running.push_back(GetTopTransactionIdIfAny());
    std::erase_if(running, [&](TransactionId one) { return !TransactionIdPrecedes(one, end_); });
    std::ranges::sort(running, TransactionIdPrecedes);
    running_count_ = std::min(running.size(), running_.size());
    std::copy_n(running.begin(), running_count_, running_.begin());
    if (running.size() > running_count_) end_ = running[running_count_];
}

// A subtransaction that has been rolled back counts as ended, which it is for every snapshot.
bool EndedWriters::include_recent(TransactionId writer) const {
    return TransactionIdPrecedes(writer, end_) && !TransactionIdIsCurrentTransactionId(writer) &&
           !XidInMVCCSnapshot(writer, snapshot_);
}

uint64_t EndedWriters::widened(TransactionId writer) const {
    return xmin_ + static_cast<int32>(writer - snapshot_->xmin);
}

// A subtransaction is younger than its parent, so it is enough that no running parent is covered.
bool EndedWriters::include(const Horizon& horizon) const {
    if (horizon.end <= xmin_) return true;
    return horizon.end <= widened(end_) &&
           std::all_of(running_.begin(), running_.begin() + running_count_, [&](TransactionId one) {
               return widened(one) >= horizon.end || std::ranges::count(horizon.running, one) > 0;
           });
}

Horizon EndedWriters::horizon_after(TransactionId newest) const {
    return {TransactionIdIsValid(newest) ? widened(newest) + 1 : 0, running_};
}

}  // namespace pg_gpu
