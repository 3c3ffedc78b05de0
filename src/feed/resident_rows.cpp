#include "src/feed/resident_rows.h"

namespace pg_gpu {
namespace {

// The plan's work between two rows hides from the processor that each array is read in order.
template <class Element>
Element read_ahead(const Element* array, uint32_t row) {
    constexpr size_t kBytesAhead = 256;
    __builtin_prefetch(at_offset<uint8_t>(array + row, kBytesAhead));
    return array[row];
}

}  // namespace

uint64_t ResidentRows::load(const uint8_t* row_set, uint32_t parts) {
    const RowSetHeader header = *at_offset<RowSetHeader>(row_set, 0);
    runs_.clear();
    if (header.rows == 0) return 0;
    const RowSetLayout layout(parts, header.rows);
    const size_t values = layout.values(outputs_.columns.size());
    const size_t bytes = values + header.value_bytes;
    if (bytes > capacity_) {
        if (memory_ != nullptr) pfree(std::exchange(memory_, nullptr));
        capacity_ = bytes + bytes / 4;
        memory_ = MemoryContextAlloc(runs_.get_allocator().context, capacity_);
    }
    memcpy(memory_, row_set, bytes);

    places_ = at_offset<RowPlace>(memory_, layout.places);
    fields_.clear();
    for (size_t i = 0; i < outputs_.columns.size(); ++i) {
        const ColumnSet::Member& column = (*outputs_.all)[outputs_.columns[i]];
        const Datum base = is_by_reference(column.layout.storage) ? PointerGetDatum(memory_) + values : 0;
        fields_.push_back({at_offset<Datum>(memory_, layout.datums(i)), at_offset<uint8_t>(memory_, layout.nulls(i)),
                           base, column.attribute - 1});
    }

    for (const RowRun& run : std::span(at_offset<RowRun>(memory_, sizeof(RowSetHeader)), parts)) {
        if (run.count == 0) continue;
        runs_.push_back({position_at(run.first), run.first, run.first + run.count});
    }
    std::make_heap(runs_.begin(), runs_.end(), is_later);
    return std::count_if(places_, places_ + header.rows,
                         [](const RowPlace& row) { return (row.flags & RowPlace::kUndecided) != 0; });
}

uint32_t ResidentRows::pop_row() {
    Run& run = runs_.front();
    const uint32_t row = run.next++;
    const bool has_more = run.next < run.end;
    if (has_more) {
        // Segments seldom interleave, so the run usually stays the earliest.
        const Position next = position_at(run.next);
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
    const RowPlace where = read_ahead(places_, row);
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
    for (const Field& field : fields_) {
        const bool is_null = read_ahead(field.nulls, row) != 0;
        const Datum datum = field.base + read_ahead(field.datums, row);
        if (field.base != 0) __builtin_prefetch(DatumGetPointer(datum));
        slot->tts_values[field.index] = is_null ? 0 : datum;
        slot->tts_isnull[field.index] = is_null;
    }
    ExecStoreVirtualTuple(slot);
}

void ResidentRows::fetch(const RowPlace& where, TupleTableSlot* slot) {
    ExecClearTuple(slot);
    fetched_.clear();
    fetched_.fetch(scan_.reader, where.block, where.item, Checked::kNotAtAll);
    fetched_.store(0, scan_.reader, slot);
    scan_.statistics.add(Measure::kHeapFetches);
}

}  // namespace pg_gpu
