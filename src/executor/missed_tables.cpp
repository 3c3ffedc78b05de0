#include "src/executor/missed_tables.h"

#include "kernels/values/bytes.h"
#include "src/executor/replanning.h"
#include "src/runtime/settings.h"

namespace pg_gpu {
namespace {

struct Note {
    uint64_t key;
    uint64_t loads;  // in the background, when it was planned
    std::span<MissedTable> tables;
};

constexpr size_t kNotes = 256;
Note* notes = nullptr;

uint64_t key_of(const PlannedStmt& statement) {
    uint64_t key = mix_hash(0, bits_as<uint64_t>(statement.planTree->total_cost));
    for (int i = 0; i < list_length(statement.relationOids); ++i)
        key = mix_hash(key, list_nth_oid(statement.relationOids, i));
    return key;
}

}  // namespace

EVERY_QUERY void remember_misses(const PlannedStmt& statement, std::span<const MissedTable> tables) {
    if (notes == nullptr && tables.empty()) return;
    if (notes == nullptr) notes = static_cast<Note*>(MemoryContextAllocZero(TopMemoryContext, kNotes * sizeof(Note)));
    const uint64_t key = key_of(statement);
    Note& note = notes[key % kNotes];
    if (!note.tables.empty() && (note.key == key || !tables.empty())) pfree(std::exchange(note.tables, {}).data());
    if (tables.empty()) return;
    auto* copy = static_cast<MissedTable*>(MemoryContextAlloc(TopMemoryContext, tables.size_bytes()));
    std::ranges::copy(tables, copy);
    note = {key, background_loads(), {copy, tables.size()}};
}

EVERY_QUERY void count_misses(const PlannedStmt& statement) {
    // A load in the background would count for no role.
    if (notes == nullptr || !settings.enabled || !settings.auto_fill || settings.role_cache_megabytes >= 0) return;
    const uint64_t key = key_of(statement);
    const Note& note = notes[key % kNotes];
    if (note.key != key || note.tables.empty()) return;
    if (note.loads != background_loads()) return replan();
    for (const MissedTable& table : note.tables) count_miss(table);
}

}  // namespace pg_gpu
