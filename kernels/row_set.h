// The result of a resident chunk: its selected rows, with the columns that the backend asked for.
//
// After the header comes a run for each part, and then an array for each field. A part's rows are together and in
// heap order, but the parts come in any order.
#pragma once

#include "kernels/column.h"

namespace pg_gpu {

struct RowSetHeader {
    uint32_t rows;
    uint32_t string_bytes;
};

struct RowRun {
    uint32_t first;
    uint32_t count;
};

struct RowPlace {
    enum Flags : uint16_t {
        kUndecided = 1,   // the clauses are
        kIncomplete = 2,  // an output column is, so the row must come from the heap
    };

    uint32_t block;
    uint16_t item;
    uint16_t flags;
};

// Offsets in a row set. An output column has a `low` for each row, a `high` if it is that wide, and a tag. A
// string's `low` is the offset, among the strings, of a whole Datum as a heap tuple would hold it.
struct RowSetLayout {
    size_t rows;
    size_t places;
    size_t next_column;

    PORTABLE RowSetLayout(uint32_t parts, size_t row_count)
        : rows(row_count),
          places(sizeof(RowSetHeader) + parts * sizeof(RowRun)),
          next_column(places + rows * sizeof(RowPlace)) {}

    struct Fields {
        size_t low;
        size_t high;  // 0 if there is none
        size_t tag;
    };

    // Call it for each output column in turn. After the last, `next_column` is where the strings start.
    PORTABLE Fields add_column(Storage storage) {
        const bool is_wide = uses_high(storage) && !holds_bytes(storage);
        const size_t low = next_column;
        const size_t tag = low + (is_wide ? 2 : 1) * rows * sizeof(int64_t);
        next_column = align_up(tag + rows, sizeof(int64_t));
        return {low, is_wide ? low + rows * sizeof(int64_t) : 0, tag};
    }
};

}  // namespace pg_gpu
