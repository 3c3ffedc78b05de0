// Where each page of one scan comes from: a pinned segment, or the heap. It is fixed when the scan starts, and is
// one block without pointers into any process, so that a parallel scan can share it. A scan of several tables numbers
// their blocks one after another.
#pragma once

#include "src/cache/eviction.h"

namespace pg_gpu {

struct ScanMap {
    struct Resident {
        const CachedSegment* segment;  // its `live` may have changed since
        SegmentUse use;
        uint32_t device;
        BlockNumber first_block;
        BlockNumber last_block;
    };

    struct Column {
        int16 attribute;
        ColumnPosition position;
    };

    struct Table {
        Oid relation;
        BlockNumber first_block;
        // Among `columns`: the scan's and, if it fills, the others that the table has cached.
        uint32_t first_column;
        uint32_t column_count;

        // If it fills.
        uint64_t cached_id;  // 0 if not
        uint64_t publications;
        Claim claim;
    };

    // Consecutive blocks to stream, of one table.
    struct Run {
        BlockNumber first;
        uint32_t count;
        uint32_t earlier;  // blocks in the runs before it
    };

    size_t size;
    BlockNumber end_block;
    uint32_t streamed_pages;
    uint32_t filtered_pages;  // that are neither resident nor streamed
    Section<Resident> residents;
    Section<PageMask> masks;
    Section<Run> runs;
    Section<Table> tables;
    Section<Column> columns;
    int32_t device = Slot::kAnyDevice;  // that is to keep the pages
    bool is_load;                       // and not a query's
    bool has_outputs;                   // every resident segment has all of the scan's columns

    template <class T>
    [[nodiscard]] std::span<const T> operator[](Section<T> section) const {
        return {section.in(this), section.count};
    }

    [[nodiscard]] std::span<const Column> columns_of(const Table& table) const {
        return (*this)[columns].subspan(table.first_column, table.column_count);
    }

    // Of its first columns. One that the map has not got is not to be read.
    void copy_positions(const Table& table, std::span<ColumnPosition> positions) const {
        for (size_t i = 0; i < positions.size(); ++i)
            positions[i] = i < table.column_count ? columns_of(table)[i].position : 0;
    }

    // Calls `visit(page)` for each of the segment's pages that count in a use of it.
    template <class Visit>
    void for_each_page(const Resident& resident, const SegmentUse& use, Visit visit) const {
        const std::span<BlockNumber> blocks = resident.segment->blocks();
        for (uint32_t page = 0; page < blocks.size(); ++page) {
            const bool counts = use.mask == SegmentUse::kAllPages || (*this)[masks][use.mask].has(page);
            if (counts && blocks[page] >= use.first_block && blocks[page] < use.end_block) visit(page);
        }
    }

    [[nodiscard]] uint32_t rows_of(const Resident& resident, const SegmentUse& use) const {
        const CachedSegment& segment = *resident.segment;
        if (segment.first_block >= use.first_block && segment.last_block < use.end_block)
            return segment.rows - use.masked_rows;
        uint32_t rows = 0;
        for_each_page(resident, use, [&](uint32_t page) { rows += segment.page_rows()[page]; });
        return rows;
    }
};

// How far the processes of a scan have got through its map.
struct ScanCursors {
    std::atomic<uint32_t> streamed;                          // blocks of the runs
    std::array<std::atomic<uint32_t>, kMaxDevices> windows;  // each device's next block

    void start_at(const ScanMap& map, BlockNumber block) {
        const std::span<const ScanMap::Run> runs = map[map.runs];
        const auto run = std::partition_point(
            runs.begin(), runs.end(), [&](const ScanMap::Run& other) { return other.first + other.count <= block; });
        streamed = run == runs.end() ? map.streamed_pages : run->earlier + (std::max(block, run->first) - run->first);
        for (auto& window : windows) window = block;
    }
};

// Collects ascending blocks into runs.
class RunList {
public:
    void add(BlockNumber first, uint32_t count) {
        if (count == 0) return;
        if (!runs.empty() && runs.back().first + runs.back().count == first) {
            runs.back().count += count;
        } else {
            runs.push_back({first, count, pages});
        }
        pages += count;
    }

    // The blocks that are also among the others.
    [[nodiscard]] RunList within(std::span<const ScanMap::Run> others) const {
        RunList both;
        auto other = others.begin();
        for (auto own = runs.begin(); own != runs.end() && other != others.end();) {
            const BlockNumber first = std::max(own->first, other->first);
            const BlockNumber end = std::min(own->first + own->count, other->first + other->count);
            if (first < end) both.add(first, end - first);
            if (end == other->first + other->count) ++other;
            if (end == own->first + own->count) ++own;
        }
        return both;
    }

    Vector<ScanMap::Run> runs;
    uint32_t pages = 0;
};

}  // namespace pg_gpu
