#include "src/executor/sum_folder.h"

#include "kernels/values/numeric_format.h"
#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/fmgrprotos.h"
}

namespace pg_gpu {
namespace {

// NaN and the infinities are only counted, which keeps no memory. Near numeric's limit, a running sum could overflow
// where the whole does not.
bool can_fold(NullableDatum sum) {
    constexpr int kMostWeight = 32000;
    if (sum.isnull) return false;
    const Bytes stored = varlena_contents(sum.value);
    const NumericHeader header(stored);
    return !header.is_special() && header.weight(stored) < kMostWeight;
}

}  // namespace

SumFolder* SumFolder::offer(EState* executor, const List* outputs, const AggregateLayout& layout) {
    Vector<size_t> keys;
    Vector<size_t> sums;
    for (size_t i = 0; i < layout.columns.size(); ++i) {
        if (!IsA(each(outputs)[i], Aggref)) keys.push_back(i);
        if (layout.columns[i].form == PartialColumn::kNumericState) sums.push_back(i);
    }
    return sums.empty() ? nullptr : make<SumFolder>(executor, outputs, std::move(keys), std::move(sums));
}

SumFolder::SumFolder(EState* executor, const List* outputs, Vector<size_t> keys, Vector<size_t> sums)
    : executor_(executor),
      keys_(std::move(keys)),
      sums_(std::move(sums)),
      input_(keys_.size() + 2 * sums_.size() + 1),
      memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuAggregate sums", ALLOCSET_SMALL_SIZES)) {
    TupleDesc fields = CreateTemplateTupleDesc(static_cast<int>(input_.size()));
    AttrNumber number = 0;
    const auto add = [&](Oid type) { TupleDescInitEntry(fields, ++number, nullptr, type, -1, 0); };
    for (const size_t key : keys_) add(exprType(each(outputs)[key]));
    for (size_t i = 0; i < 2 * sums_.size(); ++i) add(i % 2 == 0 ? NUMERICOID : INT8OID);
    add(INT4OID);
    slot_ = ExecInitExtraTupleSlot(executor, fields, &TTSOpsMinimalTuple);
}

const FormData_pg_attribute& SumFolder::field(size_t index) const {
    return *TupleDescAttr(slot_->tts_tupleDescriptor, static_cast<int>(index));
}

bool SumFolder::is_full() const { return MemoryContextMemAllocated(memory_, false) > size_t{1024} * work_mem; }

NullableDatum SumFolder::copy_of_input(size_t index) const {
    const NullableDatum original = input_[index];
    if (original.isnull) return original;
    const InContext in(memory_);
    return {datumCopy(original.value, field(index).attbyval, field(index).attlen), false};
}

bool SumFolder::has_keys_of_input(Entry entry) const {
    for (size_t i = 0; i < keys_.size(); ++i) {
        if (entry[i].isnull != input_[i].isnull) return false;
        if (!entry[i].isnull && !datum_image_eq(entry[i].value, input_[i].value, field(i).attbyval, field(i).attlen))
            return false;
    }
    return true;
}

// Returns false if the table has no entry with its keys.
bool SumFolder::merge_input() {
    if (table_ == nullptr) return false;
    const auto [first, last] = table_->equal_range(input_.back().value);
    const auto found = std::find_if(first, last, [&](const auto& other) { return has_keys_of_input(other.second); });
    if (found == last) return false;
    const Entry entry = found->second;
    for (size_t i = keys_.size(); i + 1 < entry.size(); i += 2) {
        if (input_[i].isnull) continue;
        if (!entry[i].isnull) {
            input_[i].value = DirectFunctionCall2(numeric_add, entry[i].value, input_[i].value);
            pfree(DatumGetPointer(entry[i].value));
        }
        entry[i] = copy_of_input(i);
        entry[i + 1].value += input_[i + 1].value;
    }
    return true;
}

void SumFolder::insert_input() {
    const InContext in(memory_);
    if (table_ == nullptr) table_ = make<Table>();
    const Entry entry(static_cast<NullableDatum*>(palloc(input_.size() * sizeof(NullableDatum))), input_.size());
    for (size_t i = 0; i < entry.size(); ++i) entry[i] = copy_of_input(i);
    table_->emplace(entry.back().value, entry);
}

void SumFolder::spill_input() {
    if (spilled_ == nullptr) {
        const InContext in(executor_->es_query_cxt);
        auto hash = static_cast<AttrNumber>(input_.size());
        Oid less = Int4LessOperator;
        Oid collation = InvalidOid;
        bool nulls_first = false;
        spilled_ = tuplesort_begin_heap(slot_->tts_tupleDescriptor, 1, &hash, &less, &collation, &nulls_first, work_mem,
                                        nullptr, TUPLESORT_NONE);
    }
    for (size_t i = 0; i < input_.size(); ++i) {
        slot_->tts_values[i] = input_[i].value;
        slot_->tts_isnull[i] = input_[i].isnull;
    }
    tuplesort_puttupleslot(spilled_, ExecStoreVirtualTuple(slot_));
    ExecClearTuple(slot_);
}

void SumFolder::take(std::span<Subtotal> row) {
    NullableDatum* next = input_.data() + keys_.size();
    bool has_sum = false;
    for (const size_t column : sums_) {
        const Subtotal taken = can_fold(row[column].value) ? std::exchange(row[column], {}) : Subtotal{};
        *next++ = taken.value;
        *next++ = {Int64GetDatum(taken.rows), false};
        has_sum = has_sum || !taken.value.isnull;
    }
    if (!has_sum) return;
    uint32_t hash = 0;
    for (size_t i = 0; i < keys_.size(); ++i) {
        const NullableDatum key = input_[i] = row[keys_[i]].value;
        hash = hash_combine(hash, key.isnull ? 0 : datum_image_hash(key.value, field(i).attbyval, field(i).attlen));
    }
    *next = {Int32GetDatum(static_cast<int32_t>(hash)), false};
    if (merge_input()) return;
    if (is_full()) return spill_input();
    insert_input();
}

// The sorted rows of a key lie together, so few keys are cut in two by a full table.
void SumFolder::refill() {
    table_ = nullptr;
    MemoryContextReset(memory_);
    if (spilled_ == nullptr) return;
    if (!std::exchange(is_sorted_, true)) tuplesort_performsort(spilled_);
    MemoryContext arithmetic = AllocSetContextCreate(CurrentMemoryContext, "GpuAggregate sum", ALLOCSET_SMALL_SIZES);
    while (!is_full() && tuplesort_gettupleslot(spilled_, true, false, slot_, nullptr)) {
        CHECK_FOR_INTERRUPTS();
        MemoryContextReset(arithmetic);
        const InContext in(arithmetic);
        slot_getallattrs(slot_);
        for (size_t i = 0; i < input_.size(); ++i) input_[i] = {slot_->tts_values[i], slot_->tts_isnull[i]};
        if (!merge_input()) insert_input();
    }
    MemoryContextDelete(arithmetic);
}

bool SumFolder::give(std::span<Subtotal> row) {
    if (table_ == nullptr || table_->empty()) refill();
    if (table_ == nullptr) return false;
    const NullableDatum* next = table_->begin()->second.data();
    table_->erase(table_->begin());
    std::fill(row.begin(), row.end(), Subtotal{});
    for (const size_t column : keys_) row[column].value = *next++;
    for (const size_t column : sums_) {
        row[column] = {next[0], DatumGetInt64(next[1].value)};
        next += 2;
    }
    return true;
}

void SumFolder::end() {
    ExecClearTuple(slot_);
    if (spilled_ != nullptr) tuplesort_end(std::exchange(spilled_, nullptr));
    is_sorted_ = false;
    table_ = nullptr;
    MemoryContextReset(memory_);
}

}  // namespace pg_gpu
