// The argument of every kernel: where one chunk's input, program and output are, as the device addresses them.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/expression/program.h"
#include "kernels/scan/row_set.h"
#include "kernels/values/column.h"

namespace pg_gpu {

constexpr uint32_t kPageBytes = 8192;

// A heap page of a streamed chunk. The list ends with one more entry, which holds only the row count.
struct StreamedPage {
    uint32_t block;
    uint32_t source;     // the page is at this index in shared buffers, or among the chunk's copies
    uint32_t first_row;  // of its visible rows, in the chunk's list of item numbers
};

// An attribute of the table, as much as stepping over it or reading it takes.
struct Attribute {
    static constexpr int8_t kNone = -1;

    int16_t length;  // -1 for a varlena
    uint8_t alignment;
    Storage storage;
    int8_t column;       // where it goes, or kNone
    int8_t fixed_scale;  // a numeric that is declared to fit `low` at this scale, or kNone
    Constant missing;    // for a tuple older than the attribute; bytes are relative to the first Attribute
};

// The rows of one segment that a chunk scans.
struct Part {
    const Segment* segment;
    const uint32_t* live_pages;  // a bit for each page of the segment, or null if all count
    uint32_t first_row;
    uint32_t end_row;
};

struct GroupTotals;
struct Measurement;

// See kernels/group/groups.h.
struct GroupTable {
    struct Place {
        uint32_t line;
        uint32_t result_offset;
    };

    GroupTotals* totals;
    uint64_t* slots;
    uint64_t* accumulators;
    uint64_t* hot_accumulators;  // the first groups have several copies of each, so that updates seldom collide
    Place* places;               // of each group
    uint8_t* records;
    uint8_t* result;  // on the host
    uint32_t slot_mask;
    uint32_t capacity;
    uint32_t hot_groups;
    uint32_t replicas;  // a power of two
    uint32_t line_capacity;
    uint32_t result_bytes;  // after the header
};

// See kernels/probe.h.
struct ProbeTask {
    enum Step : uint8_t { kNothing, kSweep, kLink, kChase };

    uint8_t* memory;
    uint32_t bytes;  // a power of two
    Step step;
};

struct Job {
    Pacing pacing;
    // Heap pages, for the deform kernel.
    const StreamedPage* pages;
    const uint16_t* items;
    const Attribute* attributes;
    const uint8_t* page_source;  // what StreamedPage::source indexes
    uint8_t* page_copies;        // if not null, the pages are here instead, in order
    uint32_t page_count;
    uint32_t attribute_count;

    // Columns, for the qualifier.
    const Part* parts;
    const uint32_t* first_tiles;  // of each part
    uint32_t part_count;
    uint32_t tile_count;
    uint8_t column_slots[kMaxColumns];  // where a segment has each of the program's columns

    const Program* program;
    uint32_t batch_rows;
    uint8_t* scratch;           // Scratch::kBytes for each worker, if the program makes strings
    uint8_t* saved_workspaces;  // room for each worker's shared memory, should it pause inside a tile

    GroupTable groups;
    uint64_t* top_scores;
    uint32_t first_instruction;
    bool has_threshold;

    // A bit for each row of each tile. An undecided row is selected too.
    uint32_t* selected;
    uint32_t* undecided;

    // The program's columns come first, then any that are only returned or kept.
    uint32_t column_count;
    Storage storages[kMaxColumns];

    // For keeping a streamed chunk's columns.
    Measurement* measurements;
    uint8_t* dictionaries;
    const Segment* packed;

    // For a resident chunk's row set.
    uint32_t output_count;
    uint8_t outputs[kMaxColumns];
    RowRun* tile_runs;     // within the tile's part
    RowSetHeader* totals;  // starts as zeros
    uint8_t* result;
    uint8_t* delivered;  // the host's copy, which may be the same
    size_t result_bytes;

    ProbeTask probe;
};

// A tile of a job: kTileRows rows of one segment, from a multiple of kTileRows on.
struct Tile {
    const Part* part;
    const Segment* segment;
    uint32_t first_row;

    PORTABLE static Tile of(const Job& job, uint32_t index) {
        const uint32_t found = last_at_most(job.part_count, [&](uint32_t i) { return job.first_tiles[i] <= index; });
        const Part* part = &job.parts[found];
        return {part, part->segment, (part->first_row / kTileRows + index - job.first_tiles[found]) * kTileRows};
    }

    [[nodiscard]] PORTABLE const Column& column(const Job& job, uint32_t index) const {
        return segment->columns()[job.column_slots[index]];
    }
};

PORTABLE uint32_t tiles_spanned(uint32_t first_row, uint32_t end_row) {
    return divide_up(end_row, kTileRows) - first_row / kTileRows;
}

}  // namespace pg_gpu
