// The heap pages of a streamed chunk, and what it takes to read their tuples.
#pragma once

#include "kernels/expression/program.h"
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
    int16_t column;      // where it goes, or kNone
    int8_t fixed_scale;  // a numeric that is declared to fit `low` at this scale, or kNone
    Constant missing;    // for a tuple older than the attribute; bytes are relative to the first Attribute
};

}  // namespace pg_gpu
