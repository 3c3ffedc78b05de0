// A segment's pages that lie in a window of blocks, and how many of them, and of their rows, count.
#pragma once

#include <algorithm>
#include "src/service/segment_store.h"

namespace pg_gpu {

struct Overlap {
    Overlap(const StoredSegment& segment, const SegmentUse& use, const PageMask* masks)
        : live(use.mask == SegmentUse::kAllPages ? nullptr : &masks[use.mask]) {
        const std::vector<uint32_t>& blocks = segment.blocks;
        const bool is_inside = use.first_block <= blocks.front() && blocks.back() < use.end_block;
        const auto page_at = [&](uint32_t block) {
            return static_cast<uint32_t>(std::lower_bound(blocks.begin(), blocks.end(), block) - blocks.begin());
        };
        const uint32_t first = is_inside ? 0 : page_at(use.first_block);
        const uint32_t end = is_inside ? static_cast<uint32_t>(blocks.size()) : page_at(use.end_block);
        first_row = segment.first_rows[first];
        end_row = segment.first_rows[end];
        pages = end - first;
        rows = end_row - first_row;
        if (live == nullptr) return;
        if (is_inside) {
            pages = live->count();
            rows -= use.masked_rows;
            return;
        }
        live->for_each_clear(first, end, [&](uint32_t page) {
            --pages;
            rows -= segment.first_rows[page + 1] - segment.first_rows[page];
        });
    }

    const PageMask* live;  // null if all pages count
    uint32_t first_row;
    uint32_t end_row;
    uint32_t pages;
    uint32_t rows;
};

}  // namespace pg_gpu
