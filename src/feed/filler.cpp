#include "src/feed/filler.h"

#include "src/cache/eligibility.h"
#include "src/cache/eviction.h"
#include "src/cache/survey.h"
#include "src/cache/wal_position.h"
#include "src/runtime/shared_state.h"

namespace pg_gpu {
namespace {

// Room is made for this many chunks at once, since several are in flight and freed memory takes a moment to return.
constexpr uint64_t kChunksAhead = 4;

}  // namespace

void Fill::add_page(uint32_t index, uint32_t rows, const PageAge& age) {
    page_rows[index] = static_cast<uint16_t>(rows);
    if (!age.is_settled) {
        newest_unsettled = newer_of(newest_unsettled, age.newest);
        return;
    }
    settled.set(index);
    ++settled_count;
    trusts_flags = trusts_flags || age.by_flag;
    newest = newer_of(newest, age.newest);
}

Filler::Filler(Relation relation, Snapshot snapshot, const ScanMap& map, const ScanMap::Table& table,
               ScanStatistics& statistics)
    : file_(file_of(relation)),
      ended_(snapshot),
      map_(map),
      table_(table),
      statistics_(statistics),
      role_(limited_role()),
      is_active_(table.cached_id != 0),
      bytes_per_page_(BLCKSZ / 2.0 * (table.column_count + 1) / (RelationGetDescr(relation)->natts + 1)) {
    for (const ScanMap::Column& column : map.columns_of(table)) positions_.add(column.position);
}

CachedTable* Filler::find_table() {
    CachedTable* table = directory().find(file_);
    is_active_ = is_active_ && table != nullptr && table->id == table_.cached_id;
    return table != nullptr && table->id == table_.cached_id ? table : nullptr;
}

void Filler::make_room_ahead(CachedTable& table, size_t pages) {
    const size_t ahead = std::min<size_t>(kChunksAhead * pages, map_.streamed_pages);
    // A chunk takes only as many of its pages as it has room to detoast.
    const auto bytes = std::min(static_cast<uint64_t>(bytes_per_page_ * static_cast<double>(ahead)),
                                2 * kChunksAhead * kMaxSegmentPages * BLCKSZ);
    // A role at its limit displaces only what it has filled itself.
    if (OidIsValid(role_) && room_for(role_) < bytes) {
        make_room(table, {.role = role_}, bytes - room_for(role_), table_.claim);
        is_active_ = room_for(role_) > 0;
        return;
    }
    const std::optional<Tier> tier = is_pinned(table) ? std::optional(Tier::kDevice) : std::nullopt;
    for (uint32_t id = 0; id < devices().size(); ++id) {
        if (device() != Slot::kAnyDevice && device() != static_cast<int32_t>(id)) continue;
        // Slabs are never quite full.
        const uint64_t wanted = bytes + (tier ? devices()[id].cache_share.load() : devices()[id].cache_capacity()) / 16;
        const uint64_t room = tier ? room_on(id, *tier) : room_on(id);
        if (room < wanted) make_room(table, {id, tier}, wanted - room, table_.claim);
    }
}

std::optional<Fill> Filler::begin(std::span<const BlockNumber> blocks) {
    if (!is_active_) return std::nullopt;
    const DirectoryLock lock(LW_EXCLUSIVE);
    CachedTable* table = find_table();
    for (const BlockNumber block : blocks) {
        const BlockNumber own = block - table_.first_block;
        is_active_ = is_active_ && (table->range_of(own) != nullptr || Directory::track(*table, own));
    }
    if (!is_active_) return std::nullopt;
    make_room_ahead(*table, blocks.size());
    if (!is_active_) return std::nullopt;
    return Fill{end_of_wal(), {}, 0, InvalidTransactionId, InvalidTransactionId, false, {}};
}

void Filler::on_no_room(const Report& report) {
    const DirectoryLock lock(LW_EXCLUSIVE);
    CachedTable* table = find_table();
    const bool may_evict = table != nullptr && (!OidIsValid(role_) || room_for(role_) >= report.segment_bytes);
    const bool made_room =
        may_evict && make_room(*table, {report.device}, kChunksAhead * report.segment_bytes, table_.claim);
    refusals_ = made_room ? 0 : refusals_ + 1;
    if (refusals_ >= static_cast<int>(2 * devices().size())) is_active_ = false;
}

void Filler::publish(const Fill& fill, std::span<const BlockNumber> blocks, std::span<const Strip> strips,
                     Report& report) {
    bytes_per_page_ = static_cast<double>(report.segment_bytes) / static_cast<double>(blocks.size());
    if (report.segment == 0) return on_no_room(report);
    refusals_ = 0;
    CachedSegment* segment = Directory::allocate_segment(blocks.size());
    if (segment == nullptr) {
        is_active_ = false;
        return;
    }
    std::ranges::transform(blocks, segment->blocks().begin(),
                           [&](BlockNumber block) { return block - table_.first_block; });
    std::copy_n(fill.page_rows.begin(), blocks.size(), segment->page_rows().begin());
    segment->first_block = segment->blocks().front();
    segment->last_block = segment->blocks().back();
    segment->handle = std::exchange(report.segment, 0);
    segment->device = report.device;
    segment->tier = report.tier;
    segment->role = role_;
    segment->bytes = report.segment_bytes;
    segment->rows = static_cast<uint32_t>(report.rows);
    segment->positions = positions_;
    std::ranges::copy(strips, segment->strips.begin());
    segment->stamp = fill.stamp;
    segment->horizon = ended_.horizon_after(fill.newest);
    segment->trusts_flags = fill.trusts_flags;
    segment->worn_by = fill.newest_unsettled;

    const DirectoryLock lock(LW_EXCLUSIVE);
    CachedTable* table = find_table();
    if (OidIsValid(role_) && room_for(role_) < segment->bytes) {
        is_active_ = false;
        return segment->release();
    }
    uint32_t kept = 0;
    for (uint32_t index = 0; table != nullptr && index < blocks.size(); ++index) {
        const BlockNumber block = segment->blocks()[index];
        const CachedSegment* rival = directory().owner(*table, block);
        const bool has_changed = table->range_of(block)->last_changes[block % PageRange::kPages] > fill.stamp;
        const bool was_refilled =
            rival != nullptr && rival->number > table_.publications && rival->positions.covers(positions_);
        // It could otherwise evict them as its own.
        const bool is_another_roles = rival != nullptr && OidIsValid(role_) && rival->role != role_;
        if (!fill.settled.has(index) || has_changed || was_refilled || is_another_roles) continue;
        segment->live.set(index);
        ++kept;
    }
    if (kept == 0 || !directory().publish(*table, *segment)) return segment->release();
    statistics_.add(Measure::kPagesKept, kept);
}

}  // namespace pg_gpu
