// The row set of one resident chunk, in the backend's own memory: gives its rows in heap order, each from the
// columns that the device sent or, failing that, from the heap.
#pragma once

#include "kernels/scan/row_set.h"
#include "src/feed/scan_context.h"
#include "src/feed/tuple_batch.h"

namespace pg_gpu {

// The columns that the rest of the plan needs of each row.
struct ScanOutputs {
    bool from_device = false;  // if not, every row comes from the heap
    Vector<uint8_t> columns;   // in `all`
    const ColumnSet* all = nullptr;

    // The size of a row set, less its values that are passed by reference.
    [[nodiscard]] size_t row_set_bytes(uint32_t parts, size_t rows) const {
        return RowSetLayout(parts, rows).values(columns.size());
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
    Checked take(TupleTableSlot* slot);

private:
    struct Run {
        Position position;  // of its next row
        uint32_t next;
        uint32_t end;
    };

    struct Field {
        const Datum* datums;
        const uint8_t* nulls;
        Datum base;  // what makes an offset an address, or 0
        int index;   // in the slot
    };

    static bool is_later(const Run& a, const Run& b) { return a.position > b.position; }
    [[nodiscard]] Position position_at(uint32_t row) const {
        return position_of(places_[row].block, places_[row].item);
    }
    uint32_t pop_row();
    void store_values(uint32_t row, TupleTableSlot* slot) const;
    void fetch(const RowPlace& where, TupleTableSlot* slot);

    const ScanContext& scan_;
    const ScanOutputs& outputs_;
    void* memory_ = nullptr;
    size_t capacity_ = 0;
    Vector<Field> fields_;
    const RowPlace* places_ = nullptr;
    Vector<Run> runs_;  // a heap, with the earliest first
    TupleBatch fetched_;
};

}  // namespace pg_gpu
