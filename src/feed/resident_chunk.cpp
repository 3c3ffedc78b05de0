#include "src/feed/resident_chunk.h"

#include "src/runtime/shared_state.h"

namespace pg_gpu {

bool ResidentChunk::submit(Window window, size_t row_bytes, LeaseHolder& holder) {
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
    request.first_block = window.first;
    request.end_block = window.end;
    request.masks = block.add<PageMask>(masks);
    request.parts = block.add<Part>(segments);
    request.first_tiles = block.add<uint32_t>(segments);
    request.totals = block.add<RowSetHeader>(1);
    request.input_bytes = block.size();
    request.uses = block.add<SegmentUse>(segments);
    request.result = result_ =
        block.add<uint8_t>(align_up<size_t>(outputs_.row_set_bytes(segments, 0) + row_bytes, 16), 256);
    request.columns = map_.first_columns(outputs_.all->size());
    for (uint32_t i = 0; i < request.columns.count; ++i)
        request.columns.storages[i] = (*outputs_.all)[i].layout.storage;
    request.output_count = outputs_.columns.size();
    std::copy(outputs_.columns.begin(), outputs_.columns.end(), request.outputs.begin());
    if (!lease_.acquire(block.size(), 0, holder)) return false;

    uint8_t* memory = lease_.buffer();
    memcpy(memory, &program, program.size);
    SegmentUse* use = request.uses.in(memory);
    masks = 0;
    for (const ScanMap::Resident& resident : map_[map_.residents]) {
        if (!overlaps(resident, window)) continue;
        SegmentUse& own = *use++ = resident.use;
        if (own.mask == SegmentUse::kAllPages) continue;
        request.masks.in(memory)[masks] = map_[map_.masks][own.mask];
        own.mask = masks++;
    }
    lease_.slot().request = request;
    lease_.submit(static_cast<int32_t>(device_));
    return true;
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
    count_rows_read(scan_.reader.relation(), report.rows);
    scan_.statistics.add(Measure::kRemovedByDevice, report.rows - header.rows);
    scan_.statistics.add(Measure::kPagesResident, report.pages_resident);
    scan_.statistics.add(Measure::kPagesSkipped, report.pages_skipped);
    return Outcome::kDone;
}

RunList ResidentChunk::blocks_of(Window window) const {
    Vector<BlockNumber> blocks;
    for (const ScanMap::Resident& resident : map_[map_.residents]) {
        if (!overlaps(resident, window)) continue;
        for (uint32_t page = 0; page < resident.segment->page_count; ++page) {
            const BlockNumber block = resident.segment->blocks()[page];
            const bool counts =
                resident.use.mask == SegmentUse::kAllPages || map_[map_.masks][resident.use.mask].has(page);
            if (counts && block >= window.first && block < window.end) blocks.push_back(block);
        }
    }
    std::sort(blocks.begin(), blocks.end());
    RunList runs;
    for (const BlockNumber block : blocks) runs.add(block, 1);
    return runs;
}

}  // namespace pg_gpu
