// Adds up a GpuAggregate's sums of numerics by key, in bounded memory.
//
// For each such sum that it merges, PostgreSQL's Aggregate node keeps some memory until the group is done. It expects
// one sum from each worker, so it must not get one for each row. Keys match by their bytes, which may split a group.
#pragma once

#include "src/executor/partial_states.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class SumFolder {
public:
    // Null if no output is such a sum. Those that are not Aggrefs are the keys.
    static SumFolder* offer(EState* executor, const List* outputs, const AggregateLayout& layout);
    SumFolder(EState* executor, const List* outputs, Vector<size_t> keys, Vector<size_t> sums);

    // Takes the sums out of a row, which has a subtotal for each output.
    void take(std::span<Subtotal> row);
    // After the last `take`: a row of only keys and sums, which last until the next call.
    bool give(std::span<Subtotal> row);
    void end();

private:
    // The keys, then each sum and its number of rows, then the keys' hash.
    using Entry = std::span<NullableDatum>;
    using Table = std::unordered_multimap<Datum, Entry, std::hash<Datum>, std::equal_to<>,
                                          ContextAllocator<std::pair<const Datum, Entry>>>;

    [[nodiscard]] const FormData_pg_attribute& field(size_t index) const;
    [[nodiscard]] bool is_full() const;
    [[nodiscard]] NullableDatum copy_of_input(size_t index) const;
    [[nodiscard]] bool has_keys_of_input(Entry entry) const;
    bool merge_input();
    void insert_input();
    void spill_input();
    void refill();

    EState* executor_;
    Vector<size_t> keys_;  // among the outputs
    Vector<size_t> sums_;
    Vector<NullableDatum> input_;
    TupleTableSlot* slot_;
    MemoryContext memory_;
    Table* table_ = nullptr;
    Tuplesortstate* spilled_ = nullptr;  // what found the table full, to be sorted by hash
    bool is_sorted_ = false;
};

}  // namespace pg_gpu
