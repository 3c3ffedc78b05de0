// What scans of both kinds share: running a program over tiles, which leaves a bitmap of rows.
//
// A scan's input, which starts with its program, is at the start of both its buffer and the channel's memory.
#pragma once

#include "src/service/steps/interpreter_memory.h"

namespace pg_gpu {

class Selection {
public:
    // Adds the memory that it needs to the layout, which must start with the input.
    Selection(const Workplace& place, const ScanRequest& request, uint32_t tile_count, int64_t longest_string,
              ExpandedStrings expanded, BlockLayout& layout);

    // These are for when the channel has the layout's memory.
    [[nodiscard]] Tiles tiles(uint32_t part_count) const;
    [[nodiscard]] RowBitmaps bitmaps() const;
    void issue(const Tiles& tiles) const;

private:
    const Workplace& place_;
    const ScanRequest& request_;
    Program program_;  // only its header
    uint32_t tile_count_;
    uint32_t slice_shift_;
    Section<uint32_t> bitmaps_;
    InterpreterMemory interpreter_;
    Section<uint64_t> top_scores_;
};

inline const Program& program_in(const Workplace& place) { return *at_offset<Program>(place.buffer(), 0); }

void copy_input(const Workplace& place, const ScanRequest& request);

// Adds to the device's statistics what every scan's chunk does.
void count_scan(const Workplace& place, const ScanRequest& request);

}  // namespace pg_gpu
