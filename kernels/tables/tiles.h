// The rows that a scan's kernels work on: parts of segments, cut into tiles.
#pragma once

#include "kernels/values/packed.h"

namespace pg_gpu {

// Among a segment's columns.
using ColumnPosition = uint16_t;

// The program's columns come first, then any that are only returned.
struct ChunkColumns {
    uint32_t count;
    Storage storages[kMaxColumns];
    ColumnPosition positions[kMaxColumns];
};

// The rows of one segment that a chunk scans.
struct Part {
    const Segment* segment;
    const uint32_t* live_pages;  // a bit for each page of the segment, or null if all count
    uint32_t first_row;
    uint32_t end_row;
    const ColumnPosition* positions = nullptr;  // of the columns, where parts come from several tables
    uint32_t block_offset = 0;                  // that is added to the blocks of the rows that a scan returns
};

struct Tiles {
    const Part* parts;
    const uint32_t* first_tiles;  // of each part
    uint32_t part_count;
    uint32_t count;
    ChunkColumns columns;
};

// A bit for each row of each tile. An undecided row is selected too.
struct RowBitmaps {
    uint32_t* selected;
    uint32_t* undecided;
};

// kTileRows rows of one segment, from a multiple of kTileRows on.
struct Tile {
    const Part* part;
    const Segment* segment;
    const ColumnPosition* positions;
    uint32_t first_row;

    PORTABLE static Tile of(const Tiles& tiles, uint32_t index) {
        const uint32_t found =
            last_at_most(tiles.part_count, [&](uint32_t i) { return tiles.first_tiles[i] <= index; });
        const Part* part = &tiles.parts[found];
        return {part, part->segment, part->positions,
                (part->first_row / kTileRows + index - tiles.first_tiles[found]) * kTileRows};
    }

    [[nodiscard]] PORTABLE const PackedColumn& column(const Tiles& tiles, uint32_t index) const {
        return segment->columns()[positions != nullptr ? positions[index] : tiles.columns.positions[index]];
    }
};

PORTABLE uint32_t tiles_spanned(uint32_t first_row, uint32_t end_row) {
    return divide_up(end_row, kTileRows) - first_row / kTileRows;
}

}  // namespace pg_gpu
