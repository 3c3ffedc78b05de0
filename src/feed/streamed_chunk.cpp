#include "src/feed/streamed_chunk.h"

#include "src/feed/partial_copy.h"

namespace pg_gpu {
namespace {

// The device memory that one chunk's columns may take.
constexpr size_t kMaxDeformedBytes = size_t{48} << 20;

}  // namespace

bool StreamedChunk::reserve(uint32_t pages, const Feeding& feeding, LeaseHolder& holder) {
    const bool in_place = feeding.in_place;
    const TupleLayout& layout = feeding.layout;
    filler_ = feeding.filler;
    const Program& program = scan_.work.program();
    row_capacity_ = std::min<size_t>(size_t{pages} * MaxHeapTuplesPerPage, kMaxDeformedBytes / layout.row_bytes);

    BlockLayout block;
    block.add<uint8_t>(program.size);
    request_ = {};
    request_.is_in_place = in_place;
    const auto column_count = static_cast<uint32_t>(layout.columns.size());
    request_.columns.count = std::min(column_count, kMaxColumns);
    for (uint32_t i = 0; i < request_.columns.count; ++i) request_.columns.storages[i] = layout.columns[i].storage;
    const bool may_keep = filler_ != nullptr || scan_.owner != nullptr;
    request_.fresh = block.add<FreshColumn>(column_count);
    request_.measurements = block.add<Measurement>(may_keep ? column_count : 0);
    request_.attributes = {block.add<uint8_t>(layout.block.size()).offset, layout.attribute_count};
    request_.parts = block.add<Part>(1);
    request_.first_tiles = block.add<uint32_t>(1);
    request_.segment = block.add<uint8_t>(Segment::header_bytes(column_count));
    request_.pages = {block.add<StreamedPage>(pages + 1).offset, 0};
    request_.items = {block.add<uint16_t>(row_capacity_).offset, 0};
    request_.result = block.add<uint8_t>(2 * bitmap_bytes(tiles_spanned(0, row_capacity_)), 256);
    request_.packed_header = block.add<uint8_t>(may_keep ? Segment::header_bytes(position_count(layout.columns)) : 0);
    request_.strips = block.add<Strip>(filler_ != nullptr ? std::min(column_count, Strip::kMost) : 0);
    request_.has_toasted = block.add<uint32_t>(may_keep && feeding.room.bytes == 0 ? 1 : 0);
    request_.detoasted = detoaster_.begin(feeding.room, block);
    request_.copies = block.add<uint8_t>(in_place ? 0 : size_t{pages} * kPageBytes, kPageBytes);
    if (!lease_.acquire(block.size(), in_place ? pages : 0, holder)) return false;

    memcpy(lease_.buffer(), &program, program.size);
    std::copy(layout.block.begin(), layout.block.end(), lease_.buffer() + request_.attributes.offset);
    std::ranges::copy(layout.columns, request_.fresh.in(lease_.buffer()));
    std::fill_n(request_.has_toasted.in(lease_.buffer()), request_.has_toasted.count, 0);
    pins_.reserve(in_place ? pages : 0);
    attributes_ = {at_offset<Attribute>(layout.block.data(), 0), layout.attribute_count};
    tries_in_part_ = feeding.may_copy_in_part;
    is_in_part_.assign(in_place ? 0 : pages, false);
    return true;
}

bool StreamedChunk::add_page(Buffer buffer, BlockNumber block) {
    const bool in_place = request_.is_in_place;
    const uint32_t index = request_.pages.count;
    if (request_.items.count + MaxHeapTuplesPerPage > row_capacity_ ||
        (in_place && scan_.reader.is_reading_from_disk())) {
        ReleaseBuffer(buffer);
        return false;
    }
    uint8_t* memory = lease_.buffer();
    uint16_t* items = request_.items.in(memory) + request_.items.count;
    PageAge age{};
    const uint32_t count = scan_.reader.list_visible(buffer, block, items, fill_ ? &age : nullptr);
    if (!detoaster_.add_page(at_offset<uint8_t>(BufferGetPage(buffer), 0), {items, count}, row_count(), attributes_)) {
        scan_.reader.uncount(block, count);
        ReleaseBuffer(buffer);
        return false;
    }
    request_.pages.in(memory)[request_.pages.count++] = {BufferGetBlockNumber(buffer), in_place ? buffer - 1 : index,
                                                         row_count()};
    request_.items.count += count;
    if (fill_) fill_->add_page(index, count, age);
    if (in_place) {
        pins_.push_back(buffer);
    } else {
        copy_page(buffer, {items, count}, index);
        ReleaseBuffer(buffer);
    }
    return true;
}

void StreamedChunk::copy_page(Buffer buffer, std::span<const uint16_t> items, uint32_t index) {
    const auto* page = at_offset<uint8_t>(BufferGetPage(buffer), 0);
    uint8_t* copy = request_.copies.in(lease_.buffer()) + size_t{index} * kPageBytes;
    if (tries_in_part_ && items.size() <= kMaxRowsCopiedInPart)
        is_in_part_[index] = tries_in_part_ = copy_in_part(page, items, attributes_, copy);
    if (!is_in_part_[index]) memcpy(copy, page, kPageBytes);
}

size_t StreamedChunk::submit(std::span<const BlockNumber> blocks) {
    fill_ = filler_ != nullptr ? filler_->begin(blocks) : std::nullopt;
    const size_t count =
        scan_.reader.read(blocks, [this](Buffer buffer, BlockNumber block) { return add_page(buffer, block); });
    if (count == 0) {
        abandon();
        return 0;
    }
    blocks_.assign(blocks.begin(), blocks.begin() + static_cast<ptrdiff_t>(count));
    request_.pages.in(lease_.buffer())[count] = {InvalidBlockNumber, 0, row_count()};
    request_.input_bytes = request_.items.offset + request_.items.bytes();
    if (fill_) scan_.statistics.add(Measure::kPagesTooRecent, count - fill_->settled_count);
    request_.keeps = scan_.owner != nullptr || (fill_ && fill_->settled_count > 0);
    request_.tenant = scan_.owner != nullptr ? Tenant::kQuery : Tenant::kCache;
    request_.tier = scan_.owner != nullptr ? scan_.owner->place().tier : Tier::kDevice;
    request_.is_load = filler_ != nullptr && filler_->is_load();
    if (!request_.keeps) request_.measurements.count = request_.has_toasted.count = 0;
    detoaster_.fill(request_.detoasted, lease_.buffer());
    scan_.statistics.add(Measure::kValuesDetoasted, request_.detoasted.values.count);
    lease_.slot().request = request_;
    lease_.submit(scan_.owner != nullptr ? scan_.owner->place().device
                  : filler_ != nullptr   ? filler_->device()
                                         : Slot::kAnyDevice);
    return count;
}

void StreamedChunk::keep_on_host(std::span<const BlockNumber> blocks) {
    blocks_.assign(blocks.begin(), blocks.end());
    batch_.clear();
    leave_to_host();
}

void StreamedChunk::leave_to_host() {
    if (scan_.owner != nullptr) return scan_.owner->take(0, first_block());
    batch_.add_unchecked(scan_.reader, blocks_);
}

void StreamedChunk::take_back(Vector<BlockNumber>& pending) {
    abandon();
    scan_.reader.uncount(first_block(), row_count());
    pending.insert(pending.begin(), blocks_.begin(), blocks_.end());
}

bool StreamedChunk::harvest() {
    batch_.clear();
    const bool succeeded = lease_.wait();
    if (succeeded && request_.lacks_detoasted(lease_.buffer())) return false;
    if (succeeded) collect_rows();
    if (succeeded && fill_ && request_.keeps)
        filler_->publish(*fill_, blocks_, {request_.strips.in(lease_.buffer()), request_.strips.count},
                         lease_.slot().report);
    if (succeeded && scan_.owner != nullptr)
        scan_.owner->take(std::exchange(lease_.slot().report.segment, 0), first_block());
    abandon();
    if (!succeeded) {
        scan_.statistics.add(Measure::kFallbacks);
        leave_to_host();
    }
    return true;
}

void StreamedChunk::add_row(size_t page, uint16_t item, Checked checked) {
    if (!pins_.empty()) return batch_.add(BufferGetPage(pins_[page]), blocks_[page], item, checked);
    if (is_in_part_[page]) return batch_.fetch(scan_.reader, blocks_[page], item, checked);
    batch_.add(request_.copies.in(lease_.buffer()) + page * kPageBytes, blocks_[page], item, checked);
}

void StreamedChunk::collect_rows() {
    const uint8_t* memory = lease_.buffer();
    const uint32_t rows = row_count();
    const auto* selected = at_offset<uint64_t>(memory, request_.result.offset);
    const auto* unsure = at_offset<uint64_t>(selected, bitmap_bytes(tiles_spanned(0, rows)));
    const StreamedPage* pages = request_.pages.in(memory);
    const uint16_t* items = request_.items.in(memory);

    size_t page = 0;
    uint64_t undecided_rows = 0;
    for (uint32_t word = 0; word < divide_up(rows, 64U); ++word) {
        for (uint64_t rest = selected[word]; rest != 0; rest &= rest - 1) {
            const int bit = std::countr_zero(rest);
            const uint32_t row = word * 64 + bit;
            while (pages[page + 1].first_row <= row) ++page;
            const bool is_undecided = ((unsure[word] >> bit) & 1) != 0;
            undecided_rows += static_cast<uint64_t>(is_undecided);
            add_row(page, items[row], is_undecided ? Checked::kUndecided : Checked::kPassedDevice);
        }
    }
    batch_.copy_tuples();

    const Report& report = lease_.slot().report;
    queue().devices[report.device % kMaxDevices].count(kBytesOut, 2 * bitmap_bytes(tiles_spanned(0, rows)));
    scan_.statistics.add(report);
    scan_.count_rechecked(report.device, undecided_rows);
    scan_.statistics.add(Measure::kRemovedByDevice, rows - batch_.size());
    scan_.statistics.add(Measure::kPagesStreamed, blocks_.size());
    scan_.statistics.add(Measure::kPagesInPlace, pins_.size());
    scan_.statistics.add(Measure::kPagesInPart, std::count(is_in_part_.begin(), is_in_part_.end(), true));
}

void StreamedChunk::abandon() {
    lease_.release();
    // Newest first, which is how a resource owner finds them fastest.
    for (; !pins_.empty(); pins_.pop_back()) ReleaseBuffer(pins_.back());
}

}  // namespace pg_gpu
