#include "src/runtime/chunk_lease.h"

#include "src/queue/arena.h"
#include "src/runtime/releases.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"
#include "src/runtime/waiting.h"

extern "C" {
#include "access/xact.h"
#include "executor/executor.h"
#include "storage/proc.h"
#include "utils/resowner.h"
}

namespace pg_gpu {
namespace {

constexpr uint32_t kFairShareOfSlots = Queue::kSlots / 16;

// Who has what. It is in PostgreSQL's shared memory, which the service cannot write, and only backends lock it.
class LeaseTable {
public:
    LeaseTable(size_t arena_bytes, LWLock* lock) : lock_(lock), arena_(arena_bytes) {}

    // Returns a slot's index, or -1.
    int32_t take(size_t bytes) {
        LWLockAcquire(lock_, LW_EXCLUSIVE);
        reclaim();
        // Large chunks leave part of the arena to small ones, so that a short query does not find it full.
        const size_t reserved = bytes > (size_t{1} << 20) ? queue().arena_bytes() / 8 : 0;
        auto* const use = std::find(uses_.begin(), uses_.end(), Use::kFree);
        const bool has_room = use != uses_.end() && bytes + reserved <= arena_.free_bytes();
        const std::optional<Arena::Extent> extent = has_room ? arena_.allocate(bytes) : std::nullopt;
        const auto index = extent ? static_cast<int32_t>(use - uses_.begin()) : -1;
        if (extent) {
            *use = Use::kLeased;
            extents_[index] = *extent;
            queue().slots[index].buffer_offset = extent->first * Arena::kGranuleBytes;
        }
        LWLockRelease(lock_);
        return index;
    }

    void give_back(uint32_t index) {
        queue().slots[index].give_up();
        LWLockAcquire(lock_, LW_EXCLUSIVE);
        uses_[index] = Use::kAbandoned;
        ++abandoned_;
        reclaim_if_idle(index);
        LWLockRelease(lock_);
    }

    size_t used_bytes() {
        LWLockAcquire(lock_, LW_EXCLUSIVE);
        reclaim();
        const size_t used = queue().arena_bytes() - arena_.free_bytes();
        LWLockRelease(lock_);
        return used;
    }

private:
    enum class Use : uint8_t { kFree, kLeased, kAbandoned };

    void reclaim() {
        for (uint32_t index = 0; abandoned_ > 0 && index < Queue::kSlots; ++index) reclaim_if_idle(index);
    }

    void reclaim_if_idle(uint32_t index) {
        if (uses_[index] != Use::kAbandoned || queue().slots[index].state() != Slot::State::kIdle) return;
        queue().segments.release(std::exchange(queue().slots[index].report.segment, 0));
        arena_.release(extents_[index]);
        uses_[index] = Use::kFree;
        --abandoned_;
    }

    LWLock* lock_;
    std::array<Use, Queue::kSlots> uses_{};
    std::array<Arena::Extent, Queue::kSlots> extents_{};
    uint32_t abandoned_ = 0;
    Arena arena_;  // last, since its map follows it
};

// This backend's side of a lease. It is not in query memory, which an abort may free first.
struct Holding {
    ResourceOwner owner;
    LeaseHolder* holder;
    uint64_t number;  // among this backend's leases
    uint32_t pins;
};

LeaseTable* table = nullptr;
std::array<Holding, Queue::kSlots> holdings;
uint32_t held = 0;
uint32_t pins_held = 0;
uint64_t leases_taken = 0;
uint64_t runs = 0;
uint64_t current_run = 0;
Duration served{};  // by the devices, in the statement that started then
TimestampTz served_since = 0;
ExecutorRun_hook_type next_run_hook = nullptr;

void give_back(uint32_t index) {
    pins_held -= std::exchange(holdings[index], {}).pins;
    --held;
    table->give_back(index);
}

void release_resources() {
    for (uint32_t index = 0; held > 0 && index < Queue::kSlots; ++index) {
        if (holdings[index].holder != nullptr && holdings[index].owner == CurrentResourceOwner) give_back(index);
    }
}

// A scan that was cut short, or started early and never read, keeps its leases until the executor stops. Returns false
// if there is no other holder whose pins the current resource owner may release.
bool settle_oldest_except(const LeaseHolder& asking) {
    const Holding* oldest = nullptr;
    for (const Holding& one : holdings) {
        if (one.holder == nullptr || one.holder == &asking || one.owner != CurrentResourceOwner) continue;
        if (oldest == nullptr || one.number < oldest->number) oldest = &one;
    }
    if (oldest == nullptr) return false;
    const uint32_t before = held;
    oldest->holder->settle();
    return held < before;
}

template <class... Arguments>
EVERY_QUERY void run_then_settle(Arguments... arguments) {
    const uint64_t earlier = leases_taken;
    const uint64_t outer_run = std::exchange(current_run, ++runs);
    (next_run_hook != nullptr ? next_run_hook : standard_ExecutorRun)(arguments...);
    current_run = outer_run;
    for (uint32_t index = 0; held > 0 && index < Queue::kSlots; ++index) {
        if (holdings[index].number > earlier) holdings[index].holder->settle();
    }
}

}  // namespace

bool ChunkLease::acquire(size_t bytes, uint32_t pins, LeaseHolder& holder) {
    release_with_owner(Resource::kLeases, release_resources);
    while (held >= kFairShareOfSlots && settle_oldest_except(holder)) {
    }
    do {
        index_ = table->take(bytes);
    } while (!is_held() && held > 0 && settle_oldest_except(holder));
    if (!is_held()) return false;
    holdings[index_] = {CurrentResourceOwner, &holder, ++leases_taken, pins};
    ++held;
    pins_held += pins;
    slot().request = {};
    return true;
}

void ChunkLease::release() {
    if (is_held()) give_back(std::exchange(index_, -1));
}

Slot& ChunkLease::slot() const { return queue().slots[index_]; }

uint8_t* ChunkLease::buffer() const { return queue().buffer(slot()); }

void ChunkLease::submit(int32_t device) const {
    slot().device = device;
    if (served_since != GetCurrentStatementStartTimestamp()) served = {};
    served_since = GetCurrentStatementStartTimestamp();
    slot().served = served;
    queue().submit(slot());
}

bool ChunkLease::wait() const {
    Slot& chunk = slot();
    // The supervisor acts first. This is for a service that cannot be killed, or a supervisor that is gone.
    const Duration patience = 2 * std::chrono::milliseconds(settings.device_timeout_ms + 500);
    const Instant start = Clock::now();
    for (bool may_spin = can_spare_a_core();; may_spin = false) {
        const uint32_t seen = chunk.finished.rings();
        if (!chunk.is_pending() || Clock::now() > std::max(start, chunk.progress_time.load()) + patience) break;
        if (may_spin && chunk.finished.spin(seen, std::chrono::milliseconds(2))) continue;
        doze(chunk.finished, seen, WaitReason::kChunk);
    }
    if (chunk.state() == Slot::State::kDone) {
        served += chunk.report.timings.kernel;
        return true;
    }
    if (chunk.source <= Source::kResident)
        queue().devices[std::max(chunk.device.load(), 0) % kMaxDevices].count(kFallbacks);
    return false;
}

uint64_t executor_runs() { return runs; }

uint64_t current_executor_run() { return current_run; }

uint32_t pin_share() { return NBuffers / (MaxBackends + NUM_AUXILIARY_PROCS); }

uint32_t spare_pins() { return pin_share() - std::min(pins_held, pin_share()); }

size_t max_lease_bytes() { return queue().arena_bytes() / 4; }

size_t leased_bytes() { return table->used_bytes(); }

size_t lease_table_bytes(size_t arena_bytes) { return sizeof(LeaseTable) + Arena::bytes_to_manage(arena_bytes); }

void create_lease_table(void* memory, size_t arena_bytes, LWLock* lock) {
    table = new (memory) LeaseTable(arena_bytes, lock);
}

void install_lease_hooks() {
    next_run_hook = ExecutorRun_hook;
    ExecutorRun_hook = run_then_settle;
}

}  // namespace pg_gpu
