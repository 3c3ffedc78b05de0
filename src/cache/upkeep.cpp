#include "src/cache/upkeep.h"

#include "src/cache/eligibility.h"
#include "src/cache/map_draft.h"

namespace pg_gpu {
namespace {

// A query takes up to 40 us for each page that it streams, if its process has not touched that buffer before.
constexpr uint64_t kChangesForRound = 32;
constexpr uint64_t kChangesForEagerRound = 3;
constexpr uint64_t kChangesForWorker = 2 * kChangesForRound;
// With more pages missing than this, a table is not all meant to be resident, or its writers are too fast to follow.
constexpr uint32_t kMostMissing = 16 * kMaxSegmentPages;
constexpr std::chrono::minutes kInterest(10);  // after a table's last scan
constexpr std::chrono::seconds kKeenInterest(5);

bool is_in_demand(const CachedTable& table) {
    const Instant last_scan = table.upkeep.last_scan;
    return can_spare_a_core() && last_scan != Instant() && Clock::now() < last_scan + kKeenInterest;
}

bool needs_upkeep(const CachedTable& table, uint64_t least_changes) {
    const Instant last_scan = table.upkeep.last_scan;
    return table.upkeep.changes >= least_changes && table.live_pages > 0 && last_scan != Instant() &&
           Clock::now() < last_scan + kInterest && directory().is_current();
}

bool has_had_round_lately(const CachedTable& table) {
    return Clock::now() < table.upkeep.last_round.load() + std::chrono::seconds(1);
}

Vector<BlockNumber> missing_blocks(const CachedTable& table, BlockNumber end_block) {
    Vector<BlockNumber> blocks;
    for (uint64_t first = 0; first < end_block; first += PageRange::kPages) {
        if (table.owns_all_of_range(first / PageRange::kPages)) continue;
        const PageRange* range = table.range_of(first);
        (range != nullptr ? range->owned : PageMask{})
            .for_each_clear(0, std::min<uint64_t>(PageRange::kPages, end_block - first),
                            [&](uint32_t page) { blocks.push_back(first + page); });
    }
    return blocks;
}

}  // namespace

bool is_kept_up(const CachedTable& table, BlockNumber end_block) {
    return table.live_pages + kMaxSegmentPages >= end_block && has_had_round_lately(table);
}

Oid database_needing_upkeep() {
    const DirectoryLock lock(LW_SHARED);
    const CachedTable* first = nullptr;
    directory().for_each_table([&](const CachedTable& table) {
        if (needs_upkeep(table, kChangesForWorker) &&
            (first == nullptr || table.upkeep.last_turn.load() < first->upkeep.last_turn.load()))
            first = &table;
    });
    return first != nullptr ? first->file.database : InvalidOid;
}

UpkeepTurn UpkeepTurn::take() {
    UpkeepTurn turn;
    const DirectoryLock lock(LW_SHARED);
    directory().for_each_table([&](CachedTable& table) {
        if (table.file.database != MyDatabaseId) return;
        const bool is_eager = is_in_demand(table);
        const bool is_due = needs_upkeep(table, is_eager ? kChangesForEagerRound : kChangesForRound);
        turn.is_eager = turn.is_eager || (is_eager && (is_due || has_had_round_lately(table)));
        if (!is_due) return;
        table.upkeep.last_turn = Clock::now();
        table.upkeep.changes = 0;
        turn.tables.push_back(table.relation);
    });
    return turn;
}

// Worn segments go on serving until their pages are published again.
std::optional<UpkeepRound> UpkeepRound::begin(Relation relation, Snapshot snapshot, BlockNumber end_block) {
    if (why_not_cacheable(relation) != nullptr) return std::nullopt;
    const EndedWriters ended(snapshot);
    const DirectoryLock lock(LW_SHARED);
    CachedTable* table = find_cached(relation, {});
    if (table == nullptr || table->live_pages + kMostMissing < end_block) return std::nullopt;
    Vector<BlockNumber> blocks = missing_blocks(*table, end_block);
    if (table->last_load.would_be_repeated(snapshot->xmin, blocks.size())) {
        table->upkeep.changes += blocks.size();
        return std::nullopt;
    }
    const Vector<BlockNumber> fragments = fragment_blocks(*table, blocks.size(), ended);
    blocks.insert(blocks.end(), fragments.begin(), fragments.end());
    std::ranges::sort(blocks);
    blocks.erase(std::unique(blocks.begin(), std::ranges::lower_bound(blocks, end_block)), blocks.end());
    if (blocks.empty()) return std::nullopt;

    MapDraft draft(table->relation, end_block);
    for (const BlockNumber block : blocks) draft.streamed.add(block, 1);
    draft.tables.front().claim.since = table->uses.previous;
    draft.fill(*table, RelationGetDescr(relation), {});
    return UpkeepRound{draft.finish(), table->file, table->upkeep.last_scan.exchange({})};
}

// No change will tell when a page's writer has ended, so a page that was too recent counts as one.
void UpkeepRound::finish(uint64_t pages_kept, uint64_t pages_too_recent) const {
    const DirectoryLock lock(LW_SHARED);
    CachedTable* table = directory().find(file);
    const bool had_room = pages_kept > 0 || pages_too_recent > 0;
    if (table == nullptr || table->id != (*map)[map->tables].front().cached_id || !had_room) return;
    Instant unscanned;
    table->upkeep.last_scan.compare_exchange_strong(unscanned, last_scan);
    table->upkeep.last_round = Clock::now();
    table->upkeep.changes += pages_too_recent;
}

}  // namespace pg_gpu
