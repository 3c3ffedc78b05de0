// The result of a resident chunk: its selected rows, with the columns that the backend asked for.
//
// After the header comes a run for each part, and then an array for each field. A part's rows are together and in
// heap order, but the parts come in any order.
#pragma once

#include "kernels/values/column.h"

namespace pg_gpu {

struct RowSetHeader {
    uint32_t rows;
    uint32_t value_bytes;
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

// Whether a Datum of this storage is an address.
PORTABLE bool is_by_reference(Storage storage) { return uses_high(storage); }

// Offsets in a row set. An output column has a Datum and a null flag for each row. A Datum that is an address is
// instead an offset in the last area, which has values as a heap tuple would hold them.
struct RowSetLayout {
    size_t rows;
    size_t places;
    size_t column_bytes;

    PORTABLE RowSetLayout(uint32_t parts, size_t row_count)
        : rows(row_count),
          places(sizeof(RowSetHeader) + parts * sizeof(RowRun)),
          column_bytes(align_up(rows * (sizeof(int64_t) + 1), sizeof(int64_t))) {}

    [[nodiscard]] PORTABLE size_t datums(size_t column) const {
        return places + rows * sizeof(RowPlace) + column * column_bytes;
    }
    [[nodiscard]] PORTABLE size_t nulls(size_t column) const { return datums(column) + rows * sizeof(int64_t); }
    [[nodiscard]] PORTABLE size_t values(size_t columns) const { return datums(columns); }
};

}  // namespace pg_gpu
