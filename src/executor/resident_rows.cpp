#include "src/executor/resident_rows.h"

namespace pg_gpu {
namespace {

// The plan's work between two rows hides from the processor that each array is read in order.
template <class Element>
Element read_ahead(const void* memory, size_t array, uint32_t row) {
    constexpr size_t kBytesAhead = 256;
    __builtin_prefetch(at_offset<uint8_t>(memory, array + row * sizeof(Element) + kBytesAhead));
    return at_offset<Element>(memory, array)[row];
}

}  // namespace

uint64_t ResidentRows::load(const uint8_t* row_set, uint32_t parts) {
    const RowSetHeader header = *at_offset<RowSetHeader>(row_set, 0);
    runs_.clear();
    if (header.rows == 0) return 0;
    RowSetLayout layout(parts, header.rows);
    row_count_ = header.rows;
    places_ = layout.places;
    fields_.clear();
    for (const uint8_t column : outputs_.columns)
        fields_.push_back(layout.add_column((*outputs_.all)[column].layout.storage));
    strings_ = layout.next_column;
    const size_t bytes = strings_ + header.string_bytes;
    if (bytes > capacity_) {
        if (memory_ != nullptr) pfree(std::exchange(memory_, nullptr));
        capacity_ = bytes + bytes / 4;
        memory_ = MemoryContextAlloc(runs_.get_allocator().context, capacity_);
    }
    memcpy(memory_, row_set, bytes);

    for (const RowRun& run : std::span(at_offset<RowRun>(memory_, sizeof(RowSetHeader)), parts)) {
        if (run.count == 0) continue;
        runs_.push_back({position_of(place(run.first).block, place(run.first).item), run.first, run.first + run.count});
    }
    std::make_heap(runs_.begin(), runs_.end(), is_later);
    return std::count_if(&place(0), &place(0) + header.rows,
                         [](const RowPlace& row) { return (row.flags & RowPlace::kUndecided) != 0; });
}

uint32_t ResidentRows::pop_row() {
    Run& run = runs_.front();
    const uint32_t row = run.next++;
    const bool has_more = run.next < run.end;
    if (has_more) {
        // Segments seldom interleave, so the run usually stays the earliest.
        const Position next = position_of(place(run.next).block, place(run.next).item);
        const auto precedes = [&](size_t child) { return child >= runs_.size() || next < runs_[child].position; };
        run.position = next;
        if (precedes(1) && precedes(2)) return row;
    }
    std::pop_heap(runs_.begin(), runs_.end(), is_later);
    if (has_more) {
        std::push_heap(runs_.begin(), runs_.end(), is_later);
    } else {
        runs_.pop_back();
    }
    return row;
}

Checked ResidentRows::take(TupleTableSlot* slot) {
    const uint32_t row = pop_row();
    // The next rows of a set are nearly always the next of the scan.
    if (const uint32_t later = row + JoinPrefetch::kRowsAhead; outputs_.prefetch != nullptr && later < row_count_)
        outputs_.prefetch->expect(at_offset<int64_t>(memory_, fields_[outputs_.join_key].low)[later]);
    const RowPlace& where = place(row);
    if (outputs_.from_device && where.flags == 0 && !scan_.work.needs_whole_rows()) {
        store_values(row, slot);
        slot->tts_tid = tid_of(position_of(where.block, where.item));
    } else {
        fetch(where, slot);
    }
    return (where.flags & RowPlace::kUndecided) != 0 ? Checked::kUndecided : Checked::kPassedDevice;
}

// Columns that nothing reads are NULL.
void ResidentRows::store_values(uint32_t row, TupleTableSlot* slot) const {
    ExecClearTuple(slot);
    std::fill_n(slot->tts_isnull, slot->tts_tupleDescriptor->natts, true);
    const void* memory = memory_;
    for (size_t i = 0; i < fields_.size(); ++i) {
        const RowSetLayout::Fields& fields = fields_[i];
        const ColumnSet::Member& column = (*outputs_.all)[outputs_.columns[i]];
        const Value value{read_ahead<int64_t>(memory, fields.low, row),
                          fields.high != 0 ? read_ahead<int64_t>(memory, fields.high, row) : 0,
                          read_ahead<uint8_t>(memory, fields.tag, row)};
        if (!value.is_present()) continue;
        const void* string = at_offset<uint8_t>(memory, strings_ + value.low);
        slot->tts_values[column.attribute - 1] =
            holds_bytes(column.layout.storage) ? PointerGetDatum(string) : datum_of(value, column.layout);
        slot->tts_isnull[column.attribute - 1] = false;
    }
    ExecStoreVirtualTuple(slot);
}

// The snapshot sees the tuple, so nothing can have removed it or given its item number to another.
void ResidentRows::fetch(const RowPlace& where, TupleTableSlot* slot) {
    ExecClearTuple(slot);
    const Buffer buffer = scan_.reader.read_one(where.block);
    fetched_.clear();
    fetched_.add(BufferGetPage(buffer), where.block, where.item, Checked::kNotAtAll);
    fetched_.copy_tuples();
    ReleaseBuffer(buffer);
    fetched_.store(0, scan_.reader.relation(), slot);
    scan_.statistics.add(Measure::kHeapFetches);
}

}  // namespace pg_gpu
