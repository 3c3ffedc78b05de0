#include "src/runtime/wanted_tables.h"

#include "src/queue/queue.h"

extern "C" {
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
}

namespace pg_gpu {
namespace {

// A load delays no query, so it need repay only this much of its cost.
constexpr double kShareToRepay = 0.5;
constexpr std::chrono::hours kMemory(24);

struct WantedTables {
    struct Entry {
        enum State : uint8_t { kFree, kEarning, kDue, kHanded };

        State state;
        uint32_t misses;
        Cost savings;
        Instant last_miss;
        TableColumns table;
    };

    // A new entry takes the place of the one that was missed longest ago. Null if all are due.
    Entry* entry_for(const TableColumns& table) {
        Entry* spare = nullptr;
        for (Entry& entry : used()) {
            const bool is_open = entry.state == Entry::kEarning || entry.state == Entry::kDue;
            if (is_open && entry.table.relation == table.relation && entry.table.database == table.database) {
                if (Clock::now() > entry.last_miss + kMemory) entry = {Entry::kEarning, 0, 0, {}, table};
                entry.table.attributes |= table.attributes;
                return &entry;
            }
            if (entry.state <= Entry::kEarning && (spare == nullptr || entry.last_miss < spare->last_miss))
                spare = &entry;
        }
        if ((spare == nullptr || spare->state != Entry::kFree) && count < entries.size()) spare = &entries[count++];
        if (spare != nullptr) *spare = {Entry::kEarning, 0, 0, {}, table};
        return spare;
    }

    std::span<Entry> used() { return {entries.data(), count}; }

    LWLock* lock;
    std::atomic<uint64_t> loads;
    size_t count;
    std::array<Entry, kMostWantedTables> entries;
};

using Entry = WantedTables::Entry;

WantedTables* wanted = nullptr;

class Lock {
public:
    Lock() { LWLockAcquire(wanted->lock, LW_EXCLUSIVE); }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { LWLockRelease(wanted->lock); }
};

}  // namespace

void count_miss(const MissedTable& missed) {
    const Lock lock;
    Entry* entry = wanted->entry_for(missed.table);
    if (entry == nullptr) return;
    entry->last_miss = Clock::now();
    entry->savings += missed.saving;
    if (++entry->misses > 1 && entry->savings >= kShareToRepay * missed.price) entry->state = Entry::kDue;
}

void make_due(const TableColumns& table) {
    const Lock lock;
    if (Entry* entry = wanted->entry_for(table)) {
        entry->state = Entry::kDue;
        entry->last_miss = Clock::now();
    }
}

Oid hand_out_due_tables() {
    const Lock lock;
    Oid database = InvalidOid;
    for (Entry& entry : wanted->used()) {
        if (entry.state == Entry::kHanded) entry = {};
        if (entry.state != Entry::kDue) continue;
        if (!OidIsValid(database)) database = entry.table.database;
        if (entry.table.database == database) entry.state = Entry::kHanded;
    }
    return database;
}

bool has_due_tables() {
    const Lock lock;
    return std::ranges::count(wanted->used(), Entry::kDue, &Entry::state) > 0;
}

std::optional<TableColumns> take_handed_table() {
    const Lock lock;
    for (Entry& entry : wanted->used()) {
        if (entry.state == Entry::kHanded && entry.table.database == MyDatabaseId)
            return std::exchange(entry, {}).table;
    }
    return std::nullopt;
}

void count_background_load() { ++wanted->loads; }

uint64_t background_loads() { return wanted->loads; }

void request_wanted_memory() { RequestAddinShmemSpace(sizeof(WantedTables)); }

void create_wanted_memory(LWLock* lock) {
    bool found = false;
    wanted = new (ShmemInitStruct("pg_gpu wanted tables", sizeof(WantedTables), &found)) WantedTables{lock, {}, 0, {}};
}

}  // namespace pg_gpu
