// The primitives by which a whole query's programs read and write the rows that it keeps on the device.
//
// Their tables hold device addresses, so the compiler must never apply them on the host.
#pragma once

#include "kernels/base/atomic.h"
#include "kernels/values/bytes.h"
#include "kernels/values/column.h"

namespace pg_gpu {

PORTABLE Value gather_cell(int64_t row, Table<Column> column) { return (*column.data)[static_cast<uint32_t>(row)]; }

// For a column whose `high` and tag are always zero.
PORTABLE Value gather_integer(int64_t row, Table<Plane> plane) {
    return pack((*plane.data)[static_cast<uint32_t>(row)]);
}

// An undecided value is stored as such, since its row may yet be dropped.
PORTABLE bool store_cell(Value value, int64_t row, Table<Column> table) {
    const Column& column = *table.data;
    const auto index = static_cast<uint32_t>(row);
    column.low.store(index, value.low);
    column.high.store(index, value.high);
    column.tag.store(index, value.tag);
    return true;
}

// Room for strings that must outlast a warp's scratch memory.
struct StringHeap {
    uint8_t* memory;
    uint64_t* used;  // if it ends above the capacity, the strings are wrong and this is how much they need
    uint64_t capacity;

    // Strings are copied a word at a time.
    PORTABLE static uint64_t room_for(uint64_t size) { return align_up<uint64_t>(size, sizeof(uint64_t)); }
};

PORTABLE Value keep_bytes(Value value, Table<StringHeap> table) {
    if (!value.is_present()) return value;
    const StringHeap& heap = *table.data;
    const Bytes text = unpack<Bytes>(value);
    const auto room = static_cast<uint32_t>(StringHeap::room_for(text.size));
    const uint64_t start = claim_with_neighbours(heap.used, room);
    NO_UNROLL
    for (uint32_t i = 0; i < room && start + room <= heap.capacity; i += sizeof(uint64_t))
        *at_offset<uint64_t>(heap.memory, start + i) = word_at(text, i);
    return {address_of(heap.memory) + static_cast<int64_t>(start), value.high, value.tag};
}

// A bit for each row of a table.
struct RowMarks {
    uint32_t* words;

    [[nodiscard]] PORTABLE bool has(uint64_t row) const { return ((words[row / 32] >> (row % 32)) & 1) != 0; }

    // Returns whether this call was the one to set it.
    [[nodiscard]] PORTABLE bool set(uint64_t row) const {
        const uint32_t bit = 1U << (row % 32);
        return (atomic::peek(&words[row / 32]) & bit) == 0 &&
               (atomic::set_bits<kPooled>(&words[row / 32], bit) & bit) == 0;
    }
};

PORTABLE bool mark_row(int64_t row, Table<RowMarks> marks) { return marks.data->set(row); }
PORTABLE bool is_marked(int64_t row, Table<RowMarks> marks) { return marks.data->has(row); }

}  // namespace pg_gpu
