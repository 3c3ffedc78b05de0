// How a request names a resident segment, and the pages of it that count.
#pragma once

#include <array>
#include <bit>
#include <numeric>

#include "kernels/base/platform.h"
#include "src/queue/segment_handles.h"

namespace pg_gpu {

constexpr uint32_t kMaxSegmentPages = 1024;

// A bit for each page of a segment.
struct PageMask {
    std::array<uint32_t, kMaxSegmentPages / 32> words;

    [[nodiscard]] bool has(uint32_t page) const { return ((words[page / 32] >> (page % 32)) & 1) != 0; }
    void set(uint32_t page) { words[page / 32] |= 1U << (page % 32); }
    void clear(uint32_t page) { words[page / 32] &= ~(1U << (page % 32)); }
    void clear(const PageMask& pages) {
        for (size_t i = 0; i < words.size(); ++i) words[i] &= ~pages.words[i];
    }
    [[nodiscard]] uint32_t count() const {
        return std::transform_reduce(words.begin(), words.end(), 0U, std::plus(), std::popcount<uint32_t>);
    }

    template <class Visit>
    void for_each_clear(uint32_t first, uint32_t end, Visit visit) const {
        for (uint32_t word = first / 32; word * 32 < end; ++word) {
            for (uint32_t rest = ~words[word]; rest != 0; rest &= rest - 1) {
                const uint32_t page = word * 32 + lowest_bit(rest);
                if (page >= first && page < end) visit(page);
            }
        }
    }
};

struct SegmentUse {
    static constexpr uint32_t kAllPages = UINT32_MAX;

    SegmentHandle handle;
    uint32_t mask;             // of its pages that count, in the chunk's list
    uint32_t masked_rows = 0;  // on the other pages
    uint32_t first_block = 0;  // nor do the pages outside these blocks count
    uint32_t end_block = UINT32_MAX;
    uint32_t table = 0;         // among the request's
    uint32_t block_offset = 0;  // where a scan's numbers for the table's blocks start
};

}  // namespace pg_gpu
