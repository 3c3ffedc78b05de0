// Chooses how a segment's columns are stored, from what the device measured of them.
#pragma once

#include "kernels/scan/pack.h"

namespace pg_gpu {

struct SegmentShape {
    const ChunkColumns& columns;
    uint32_t pages;
    uint32_t rows;
    const Measurement* measurements;  // of each column

    // How many columns the segment's header has room for.
    [[nodiscard]] uint32_t position_count() const;
};

// Writes the header of a packed segment that starts at `base`, and returns the segment's size, which does not
// depend on `base`.
size_t plan_segment(const SegmentShape& shape, uint8_t* base, Segment& header);

}  // namespace pg_gpu
