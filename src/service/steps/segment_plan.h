// Chooses how a segment's columns are stored, from what the device measured of them.
//
// A segment's memory is in pieces: the first has its header and its rows' places, and each other one is a strip.
#pragma once

#include <span>
#include <vector>

#include "kernels/scan/pack.h"
#include "src/queue/segment_handles.h"
#include "src/service/slab_pool.h"

namespace pg_gpu {

struct SegmentShape {
    std::span<const FreshColumn> columns;
    uint32_t pages;
    uint32_t rows;
    uint32_t item_bits;               // that its rows' item numbers need
    const Measurement* measurements;  // of each column
};

// Writes the header of a packed segment that lies in `pieces`, describes its strips, and returns the pieces' sizes.
// Those do not depend on `pieces`, which may be empty. With no strips, the first piece has the columns too.
std::vector<size_t> plan_segment(const SegmentShape& shape, std::span<const SlabPool::Piece> pieces, Segment& header,
                                 std::span<Strip> strips);

}  // namespace pg_gpu
