// Chooses how a segment's columns are stored, from what the device measured of them.
#pragma once

#include <span>
#include <vector>

#include "kernels/scan/pack.h"

namespace pg_gpu {

// Writes the header of a packed segment that starts at `base`, and returns the segment's size, which does not
// depend on `base`. The job gives the columns' storage and slots.
size_t plan_segment(const Job& job, uint32_t rows, std::span<const Measurement> measurements, uint8_t* base,
                    Segment& header);

// How many slots the segment's header has.
uint32_t slot_count(const Job& job);

}  // namespace pg_gpu
