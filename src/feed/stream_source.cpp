#include "src/feed/stream_source.h"

#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kHostPages = 32;        // at a time, when no device takes them
constexpr uint32_t kFirstPages = 16;       // when the scan may stop early
constexpr uint32_t kMinPinnedPages = 128;  // a smaller chunk loses more to its launch than a copy costs

uint32_t pinnable_of(uint32_t pages) { return std::min(pages, pin_share() / 2); }

// There is none if a column has been dropped under an open cursor, as CASCADE can do.
std::optional<TupleLayout> layout_for_filling(TupleDesc table, std::span<const ScanMap::Column> columns) {
    ColumnSet kept = ColumnSet::of_any_size();
    for (const ScanMap::Column& column : columns) {
        const FormData_pg_attribute* form = TupleDescAttr(table, column.attribute - 1);
        if (form->attisdropped) return std::nullopt;
        kept.add(column.attribute, form->atttypid, form->atttypmod);
    }
    TupleLayout layout(table, kept);
    for (uint32_t i = 0; i < kept.size(); ++i) layout.columns[i].position = columns[i].position;
    return layout;
}

}  // namespace

bool can_read_in_place(Relation relation, uint32_t chunk_pages) {
    return settings.read_in_place && !RelationUsesLocalBuffers(relation) &&
           pinnable_of(chunk_pages) >= std::min(chunk_pages, kMinPinnedPages) &&
           std::all_of(devices().begin(), devices().end(),
                       [](const DeviceStatus& device) { return !device.is_ready() || device.reads_in_place; });
}

StreamSource::StreamSource(const ScanContext& scan, BlockSupply& supply, const ScanMap* filled)
    : scan_(scan), supply_(supply), filled_(filled) {
    for (StreamedChunk*& one : chunks_) one = make<StreamedChunk>(scan);
    // Until a scan constant is known, every row that needs it comes back to be rechecked.
    page_limit_ = scan.work.is_provisional() ? 1 : scan.may_stop_early ? kFirstPages : UINT16_MAX;
}

Position StreamSource::position() const {
    if (has_row()) return chunk(0).batch().position(next_row_);
    const size_t waiting = is_consuming_ ? 1 : 0;
    if (waiting < count_) return position_of(chunk(waiting).first_block());
    const BlockNumber block = pending_.empty() ? supply_.next() : pending_.front();
    return block == InvalidBlockNumber ? kEndOfHeap : position_of(block);
}

void StreamSource::enter(const ScannedTable& table) {
    if (std::exchange(table_, &table) == &table) return;
    const TupleDesc form = RelationGetDescr(table.relation);
    layout_.emplace(form, table.own_columns(scan_.work.columns()));
    filling_layout_.reset();
    if (scan_.owner != nullptr) toast_.enter(table.relation, *layout_);
    if (filled_ == nullptr) return;
    const ScanMap::Table& own = (*filled_)[filled_->tables][&table - scan_.reader.tables().data()];
    if (own.cached_id == 0) return;
    filler_ = make<Filler>(table.relation, scan_.reader.snapshot(), *filled_, own, scan_.statistics);
    filling_layout_ = layout_for_filling(form, filled_->columns_of(own));
    if (filling_layout_) toast_.enter(table.relation, *filling_layout_);
}

// They are of one table.
std::span<const BlockNumber> StreamSource::next_blocks(uint32_t count) {
    if (pending_.empty()) supply_.take(count, pending_);
    return scan_.reader.of_first_table({pending_.data(), std::min<size_t>(pending_.size(), count)});
}

bool StreamSource::start_on_device(StreamedChunk& next) {
    const BlockNumber first = pending_.empty() ? supply_.next() : pending_.front();
    if (first == InvalidBlockNumber) return false;
    enter(scan_.reader.table_at(first));
    if (std::exchange(has_taken_back_, false)) toast_.expect_some();
    uint32_t pages = std::min({page_limit_, static_cast<uint32_t>(settings.chunk_pages),
                               keeps() ? toast_.pages_to_take(scan_.may_stop_early) : UINT32_MAX});
    const uint32_t pinnable = pinnable_of(pages);
    const bool in_place = can_read_in_place(table_->relation, pages) && !scan_.reader.is_reading_from_disk() &&
                          (pinnable <= spare_pins() || count_ > 0);
    if (in_place && pinnable > spare_pins()) return false;  // a chunk in flight will free some
    pages = in_place ? pinnable : std::min<uint32_t>(pages, max_lease_bytes() / kPageBytes);

    std::span<const BlockNumber> blocks = next_blocks(pages);
    // Another process may have taken the last blocks of that table.
    if (!blocks.empty() && &scan_.reader.table_at(blocks.front()) != table_) return start_on_device(next);
    StreamedChunk::Feeding feeding{in_place, rows_are_few_ && !scan_.hides_rows, fills() ? *filling_layout_ : *layout_,
                                   fills() ? filler_ : nullptr, keeps() ? toast_.room() : Detoaster::Room{}};
    // Detoasting takes far longer than the device does, and the queue has no room for several such chunks of
    // everyone's.
    if (feeding.room.bytes > 0 && count_ > 0) return false;
    while (!blocks.empty() && !next.reserve(blocks.size(), feeding, *this)) {
        const bool has_shrunk = feeding.room.shrink();
        if (count_ > 0 || (blocks.size() <= kHostPages && !has_shrunk)) return false;
        if (blocks.size() > kHostPages) blocks = blocks.first(blocks.size() / 4);
    }
    if (blocks.empty()) return false;
    const size_t accepted = next.submit(blocks);
    if (feeding.room.bytes > 0) toast_.learn(next.detoaster(), accepted);
    // The first page came from disk and is now copied, or it now gets more room.
    if (accepted == 0) return start_on_device(next);
    pending_.erase(pending_.begin(), pending_.begin() + static_cast<ptrdiff_t>(accepted));
    page_limit_ = std::min<uint32_t>(page_limit_ * 4, UINT16_MAX);
    return true;
}

// Returns false if nothing more can be started now.
bool StreamSource::start_chunk() {
    StreamedChunk& next = chunk(count_);
    if (!scan_.may_offload || !queue().any_device(DeviceState::kReady) || !start_on_device(next)) {
        const std::span<const BlockNumber> blocks = count_ == 0 ? next_blocks(kHostPages) : std::span<BlockNumber>();
        if (blocks.empty()) return false;
        next.keep_on_host(blocks);
        pending_.erase(pending_.begin(), pending_.begin() + static_cast<ptrdiff_t>(blocks.size()));
        if (scan_.may_offload) {
            scan_.statistics.add(Measure::kFallbacks);
            queue().devices[0].count(kFallbacks);
        }
    }
    ++count_;
    return true;
}

// Chunks are harvested in order, so none of the later ones has been.
void StreamSource::harvest(size_t index) {
    if (!chunk(index).is_in_flight() || chunk(index).harvest()) return;
    while (count_ > index) chunk(--count_).take_back(pending_);
    has_taken_back_ = true;
}

void StreamSource::advance() {
    if (std::exchange(is_consuming_, false)) {
        first_ = (first_ + 1) % kMaxDepth;
        --count_;
        depth_ = std::min(depth_ + 1, kMaxDepth);
    }
    do {
        while (count_ < depth_ && start_chunk()) {
        }
        if (count_ == 0) return;
        harvest(0);
    } while (count_ == 0);
    rows_are_few_ = chunk(0).gave_few_rows();
    is_consuming_ = true;
    next_row_ = 0;
}

Checked StreamSource::take(TupleTableSlot* slot) { return chunk(0).batch().store(next_row_++, scan_.reader, slot); }

void StreamSource::settle() {
    for (size_t i = 0; i < count_; ++i) harvest(i);
}

void StreamSource::close() {
    for (StreamedChunk* one : chunks_) one->abandon();
}

}  // namespace pg_gpu
