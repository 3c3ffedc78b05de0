// Heap tuples copied to the backend's own memory, so that no pin or queue space is held while they are consumed.
#pragma once

#include "src/feed/heap_reader.h"
#include "src/feed/row_source.h"

namespace pg_gpu {

class TupleBatch {
public:
    void clear() {
        rows_.clear();
        used_ = 0;
    }

    // Notes a tuple of a page that must stay in place until `copy_tuples`.
    void add(const void* page, BlockNumber block, uint16_t item, Checked checked);
    // Copying all at once lets their cache misses overlap.
    void copy_tuples();

    // Adds and copies a tuple that the reader's snapshot was found to see.
    void fetch(const HeapReader& reader, BlockNumber block, uint16_t item, Checked checked);
    // Adds and copies every visible tuple of some blocks of one table, for the host to evaluate.
    void add_unchecked(HeapReader& reader, std::span<const BlockNumber> blocks);

    [[nodiscard]] size_t size() const { return rows_.size(); }
    [[nodiscard]] Position position(size_t index) const { return rows_[index].position; }
    Checked store(size_t index, const HeapReader& reader, TupleTableSlot* slot);

private:
    struct Row {
        Position position;
        const void* page;  // null once the tuple is copied
        uint32_t offset;   // in `tuples_`
        uint16_t length;
        Checked checked;
    };

    Vector<Row> rows_;
    Vector<uint8_t> tuples_;
    size_t used_ = 0;
    HeapTupleData current_{};
};

}  // namespace pg_gpu
