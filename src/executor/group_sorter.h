// Brings together the rows of a GpuAggregate that belong to one group, for an Aggregate node that keeps only one
// group at a time.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class GroupSorter {
public:
    // Whether two values of the expression are equal, by this operator, only if their bytes are.
    static bool can_sort(const Node* key, Oid equality);

    // `outputs` are the first columns of `rows`. Those that are not Aggrefs are the keys.
    GroupSorter(EState* executor, const List* outputs, TupleDesc rows);

    void put(TupleTableSlot* row);
    [[nodiscard]] bool has_begun() const { return sort_ != nullptr; }
    // After the last `put`. The values last until the next call.
    bool store_next(TupleTableSlot* slot);
    void end();

private:
    EState* executor_;
    TupleTableSlot* sorted_slot_;
    Vector<AttrNumber> keys_;
    Vector<Oid> operators_;
    Vector<Oid> collations_;
    bool* nulls_first_ = nullptr;
    Tuplesortstate* sort_ = nullptr;
    bool is_sorted_ = false;
};

}  // namespace pg_gpu
