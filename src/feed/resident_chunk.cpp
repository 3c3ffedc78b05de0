#include "src/feed/resident_chunk.h"

#include "src/runtime/shared_state.h"

namespace pg_gpu {

SegmentUse ResidentChunk::use_in(const ScanMap::Resident& resident, Window window) {
    SegmentUse use = resident.use;
    use.first_block = window.first - std::min(window.first, use.block_offset);
    use.end_block = std::min(use.end_block, window.end - use.block_offset);
    return use;
}

bool ResidentChunk::submit(Window window, size_t row_bytes, LeaseHolder& holder) {
    window_ = window;
    uint32_t segments = 0;
    uint32_t masks = 0;
    for (const ScanMap::Resident& resident : map_[map_.residents]) {
        if (!overlaps(resident, window)) continue;
        ++segments;
        masks += resident.use.mask != SegmentUse::kAllPages ? 1 : 0;
    }

    const Program& program = scan_.work.program();
    BlockLayout block;
    block.add<uint8_t>(program.size);
    ResidentRequest request{};
    const std::span<const ScanMap::Table> tables = map_[map_.tables];
    const uint32_t columns = outputs_.all->size();
    request.positions = block.add<ColumnPosition>(tables.size() > 1 ? tables.size() * columns : 0);
    request.masks = block.add<PageMask>(masks);
    request.parts = block.add<Part>(segments);
    request.first_tiles = block.add<uint32_t>(segments);
    request.totals = block.add<RowSetHeader>(1);
    request.input_bytes = block.size();
    request.uses = block.add<SegmentUse>(segments);
    request.result = result_ =
        block.add<uint8_t>(align_up<size_t>(outputs_.row_set_bytes(segments, 0) + row_bytes, 16), 256);
    request.columns.count = columns;
    map_.copy_positions(tables.front(), {request.columns.positions, columns});
    for (uint32_t i = 0; i < request.columns.count; ++i)
        request.columns.storages[i] = (*outputs_.all)[i].layout.storage;
    request.output_count = outputs_.columns.size();
    std::copy(outputs_.columns.begin(), outputs_.columns.end(), request.outputs.begin());
    if (!lease_.acquire(block.size(), 0, holder)) return false;

    uint8_t* memory = lease_.buffer();
    memcpy(memory, &program, program.size);
    for (size_t i = 0; i * columns < request.positions.count; ++i)
        map_.copy_positions(tables[i], {request.positions.in(memory) + i * columns, columns});
    SegmentUse* use = request.uses.in(memory);
    masks = 0;
    for (const ScanMap::Resident& resident : map_[map_.residents]) {
        if (!overlaps(resident, window)) continue;
        SegmentUse& own = *use++ = use_in(resident, window);
        if (own.mask == SegmentUse::kAllPages) continue;
        request.masks.in(memory)[masks] = map_[map_.masks][own.mask];
        own.mask = masks++;
    }
    lease_.slot().request = request;
    lease_.submit(static_cast<int32_t>(device_));
    return true;
}

void ResidentChunk::count_rows_of_tables(uint64_t all_rows) const {
    if (scan_.reader.tables().size() == 1) return count_rows_read(scan_.reader.tables()[0].relation, all_rows);
    for (const ScanMap::Resident& resident : map_[map_.residents]) {
        if (!overlaps(resident, window_)) continue;
        count_rows_read(scan_.reader.tables()[resident.use.table].relation,
                        map_.rows_of(resident, use_in(resident, window_)));
    }
}

ResidentChunk::Outcome ResidentChunk::harvest() {
    rows_.clear();
    if (!lease_.wait()) {
        abandon();
        return Outcome::kFailed;
    }
    const Report report = lease_.slot().report;
    const uint8_t* row_set = result_.in(lease_.buffer());
    const RowSetHeader header = *at_offset<RowSetHeader>(row_set, 0);
    const size_t used = outputs_.row_set_bytes(report.parts, header.rows) + header.value_bytes;
    needed_bytes_ = used - outputs_.row_set_bytes(report.parts, 0);
    scan_.statistics.add(report);
    if (used > result_.count) {
        abandon();
        return Outcome::kTooLarge;
    }
    // Without the list of parts, whose length would tell how many segments were skipped.
    if (!scan_.counts_are_secret) queue().devices[device_].count(kBytesOut, needed_bytes_);
    const uint64_t undecided_rows = rows_.load(row_set, report.parts);
    abandon();

    scan_.count_rechecked(device_, undecided_rows);
    queue().devices[device_].count(kRowsScanned, report.rows);
    queue().devices[device_].count(kPagesResident, report.pages_resident + report.pages_skipped);
    count_rows_of_tables(report.rows);
    scan_.statistics.add(Measure::kRemovedByDevice, report.rows - header.rows);
    scan_.statistics.add(Measure::kPagesResident, report.pages_resident);
    scan_.statistics.add(Measure::kPagesSkipped, report.pages_skipped);
    return Outcome::kDone;
}

RunList ResidentChunk::blocks_of(Window window) const {
    Vector<BlockNumber> blocks;
    for (const ScanMap::Resident& resident : map_[map_.residents]) {
        if (!overlaps(resident, window)) continue;
        map_.for_each_page(resident, use_in(resident, window), [&](uint32_t page) {
            blocks.push_back(resident.use.block_offset + resident.segment->blocks()[page]);
        });
    }
    std::sort(blocks.begin(), blocks.end());
    RunList runs;
    for (const BlockNumber block : blocks) runs.add(block, 1);
    return runs;
}

}  // namespace pg_gpu
