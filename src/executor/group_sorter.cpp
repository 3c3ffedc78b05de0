#include "src/executor/group_sorter.h"

#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
}

namespace pg_gpu {
namespace {

constexpr Oid kBytewiseTypes[] = {BOOLOID, INT2OID,      INT4OID,        INT8OID, OIDOID,  DATEOID,
                                  TIMEOID, TIMESTAMPOID, TIMESTAMPTZOID, UUIDOID, TEXTOID, VARCHAROID};

const TypeCacheEntry& type_of(const Node* key) {
    return *lookup_type_cache(getBaseType(exprType(key)), TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR);
}

}  // namespace

bool GroupSorter::can_sort(const Node* key, Oid equality) {
    const TypeCacheEntry& type = type_of(key);
    const Oid collation = exprCollation(key);
    return std::ranges::count(kBytewiseTypes, type.type_id) != 0 && type.eq_opr == equality &&
           (!OidIsValid(type.typcollation) || (OidIsValid(collation) && get_collation_isdeterministic(collation)));
}

GroupSorter::GroupSorter(EState* executor, const List* outputs, TupleDesc rows)
    : executor_(executor), sorted_slot_(ExecInitExtraTupleSlot(executor, rows, &TTSOpsMinimalTuple)) {
    AttrNumber column = 0;
    for (const Node* output : each(outputs)) {
        ++column;
        if (IsA(output, Aggref)) continue;
        keys_.push_back(column);
        operators_.push_back(type_of(output).lt_opr);
    }
    collations_.assign(keys_.size(), C_COLLATION_OID);  // any order will do
    nulls_first_ = static_cast<bool*>(palloc0(keys_.size()));
}

void GroupSorter::put(TupleTableSlot* row) {
    if (sort_ == nullptr) {
        const InContext in(executor_->es_query_cxt);
        sort_ = tuplesort_begin_heap(sorted_slot_->tts_tupleDescriptor, static_cast<int>(keys_.size()), keys_.data(),
                                     operators_.data(), collations_.data(), nulls_first_, work_mem, nullptr,
                                     TUPLESORT_NONE);
    }
    tuplesort_puttupleslot(sort_, row);
}

bool GroupSorter::store_next(TupleTableSlot* slot) {
    if (!std::exchange(is_sorted_, true)) tuplesort_performsort(sort_);
    ExecClearTuple(slot);
    if (!tuplesort_gettupleslot(sort_, true, false, sorted_slot_, nullptr)) {
        end();
        return false;
    }
    slot_getallattrs(sorted_slot_);
    std::copy_n(sorted_slot_->tts_values, sorted_slot_->tts_nvalid, slot->tts_values);
    std::copy_n(sorted_slot_->tts_isnull, sorted_slot_->tts_nvalid, slot->tts_isnull);
    ExecStoreVirtualTuple(slot);
    return true;
}

void GroupSorter::end() {
    ExecClearTuple(sorted_slot_);
    if (sort_ != nullptr) tuplesort_end(std::exchange(sort_, nullptr));
    is_sorted_ = false;
}

}  // namespace pg_gpu
