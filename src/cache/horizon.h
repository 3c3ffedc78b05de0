// Which snapshots see the same tuples on a page: those for which all of its writers have ended.
//
// A writer may be wrongly taken for running (its pages are then streamed), but never for ended.
#pragma once

#include "src/server.h"

extern "C" {
#include "access/transam.h"
#include "utils/snapshot.h"
}

namespace pg_gpu {

// The writers of a segment's pages are all among the transactions before `end`, and none is among `running`.
struct Horizon {
    static constexpr size_t kMostRunning = 8;

    uint64_t end;  // a 64-bit transaction id, or 0 if the pages are visible to all
    std::array<TransactionId, kMostRunning> running;
};

// The transactions that a snapshot sees as committed or aborted, as far as a Horizon can describe them: up to the first
// running one for which that has no room.
class EndedWriters {
public:
    explicit EndedWriters(Snapshot snapshot);

    [[nodiscard]] bool include(TransactionId writer) const {
        return TransactionIdPrecedes(writer, snapshot_->xmin) || include_recent(writer);
    }
    // Whether all that the horizon covers have ended.
    [[nodiscard]] bool include(const Horizon& horizon) const;

    // For pages whose writers have ended. `newest` may be InvalidTransactionId.
    [[nodiscard]] Horizon horizon_after(TransactionId newest) const;

private:
    [[nodiscard]] bool include_recent(TransactionId writer) const;
    [[nodiscard]] uint64_t widened(TransactionId writer) const;

    Snapshot snapshot_;
    uint64_t xmin_;
    TransactionId end_;
    std::array<TransactionId, Horizon::kMostRunning> running_{};  // before `end_`, oldest first
    size_t running_count_ = 0;
};

}  // namespace pg_gpu
