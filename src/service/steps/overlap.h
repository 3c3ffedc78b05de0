// A segment's pages that lie in a window of blocks, and how many of them, and of their rows, count.
#pragma once

#include <algorithm>
#include "src/service/segment_store.h"

namespace pg_gpu {

inline void prefetch_column(const StoredSegment& segment, ColumnPosition position) {
    if (position >= segment.columns.size()) return;
    __builtin_prefetch(&segment.columns[position].low.maximum);
    __builtin_prefetch(&segment.columns[position].tag.maximum);
}

struct Overlap {
    Overlap(const StoredSegment& segment, const SegmentUse& use, const PageMask* masks)
        : live(use.mask == SegmentUse::kAllPages ? nullptr : &masks[use.mask]) {
        if (use.first_block <= segment.first_block && segment.last_block < use.end_block) {
            end_row = segment.rows;
            pages = live == nullptr ? segment.page_count : live->count();
            rows = segment.rows - (live == nullptr ? 0 : use.masked_rows);
            return;
        }
        const auto page_at = [&](uint32_t block) {
            return static_cast<uint32_t>(std::ranges::lower_bound(segment.blocks, block) - segment.blocks.begin());
        };
        const uint32_t first = page_at(use.first_block);
        const uint32_t end = page_at(use.end_block);
        first_row = segment.first_rows[first];
        end_row = segment.first_rows[end];
        pages = end - first;
        rows = end_row - first_row;
        if (live == nullptr) return;
        live->for_each_clear(first, end, [&](uint32_t page) {
            --pages;
            rows -= segment.first_rows[page + 1] - segment.first_rows[page];
        });
    }

    const PageMask* live;  // null if all pages count
    uint32_t first_row = 0;
    uint32_t end_row;
    uint32_t pages;
    uint32_t rows;
};

}  // namespace pg_gpu
