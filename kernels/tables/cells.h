// The primitives by which a whole query's programs read and write the rows that it keeps on the device.
//
// Their tables hold device addresses, so the compiler must never apply them on the host.
#pragma once

#include "kernels/base/atomic.h"
#include "kernels/values/column.h"
#include "kernels/values/keys.h"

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

// These two keep a number that is not negative. It is stored plus one, among zeros that stand for NULL.
PORTABLE bool note_number(int64_t number, int64_t row, Table<Plane> plane) {
    plane.data->store(static_cast<uint32_t>(row), number + 1);
    return true;
}

PORTABLE Maybe<int64_t> recall_number(int64_t row, Table<Plane> plane) {
    const int64_t stored = (*plane.data)[static_cast<uint32_t>(row)];
    return stored != 0 ? Maybe<int64_t>(stored - 1) : null;
}

// Words that a kernel sets to give its query up.
struct QueryFaults {
    uint64_t is_undecided;
    uint64_t has_collision;  // of two keys with one fingerprint
};

// One key of each group, by its cell.
struct GroupKeys {
    Column column;
    int64_t how;  // as same_key takes it
    QueryFaults* faults;
};

// Gives the query up unless the row's key is that of its group.
PORTABLE bool confirm_key(Value key, int64_t cell, Table<GroupKeys> table) {
    const GroupKeys& keys = *table.data;
    const Maybe<bool> is_same = same_key(key, keys.column[static_cast<uint32_t>(cell)], {keys.how});
    if (is_same.is_present() && is_same.value) return true;
    atomic::write(is_same.is_present() ? &keys.faults->has_collision : &keys.faults->is_undecided, uint64_t{1});
    return false;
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
