// The row set of one resident chunk, in the backend's own memory: gives its rows in heap order, each from the
// columns that the device sent or, failing that, from the heap.
#pragma once

#include "kernels/row_set.h"
#include "src/executor/join_prefetch.h"
#include "src/executor/scan_context.h"
#include "src/executor/tuple_batch.h"

namespace pg_gpu {

// The columns that the rest of the plan needs of each row.
struct ScanOutputs {
    bool from_device = false;  // if not, every row comes from the heap
    Vector<uint8_t> columns;   // in `all`
    const ColumnSet* all = nullptr;
    JoinPrefetch* prefetch = nullptr;
    size_t join_key = 0;  // in `columns`, if there is a prefetch

    // The size of a row set, less its strings.
    [[nodiscard]] size_t row_set_bytes(uint32_t parts, size_t rows) const {
        RowSetLayout layout(parts, rows);
        for (const uint8_t column : columns) layout.add_column((*all)[column].layout.storage);
        return layout.next_column;
    }
};

class ResidentRows {
public:
    ResidentRows(const ScanContext& scan, const ScanOutputs& outputs) : scan_(scan), outputs_(outputs) {}

    // Copies a row set. Returns how many of its rows are undecided.
    uint64_t load(const uint8_t* row_set, uint32_t parts);
    void clear() { runs_.clear(); }

    [[nodiscard]] bool is_empty() const { return runs_.empty(); }
    [[nodiscard]] Position position() const { return runs_.front().position; }
    // Values that have to be built are allocated in the current memory context.
    Checked take(TupleTableSlot* slot);

private:
    struct Run {
        Position position;  // of its next row
        uint32_t next;
        uint32_t end;
    };

    static bool is_later(const Run& a, const Run& b) { return a.position > b.position; }
    [[nodiscard]] const RowPlace& place(uint32_t row) const { return at_offset<RowPlace>(memory_, places_)[row]; }
    uint32_t pop_row();
    void store_values(uint32_t row, TupleTableSlot* slot) const;
    void fetch(const RowPlace& where, TupleTableSlot* slot);

    const ScanContext& scan_;
    const ScanOutputs& outputs_;
    void* memory_ = nullptr;
    size_t capacity_ = 0;
    Vector<RowSetLayout::Fields> fields_;
    uint32_t row_count_ = 0;
    size_t places_ = 0;
    size_t strings_ = 0;
    Vector<Run> runs_;  // a heap, with the earliest first
    TupleBatch fetched_;
};

}  // namespace pg_gpu
