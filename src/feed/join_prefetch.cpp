#include "src/feed/join_prefetch.h"

#include "src/compiler/datums.h"
#include "src/node_walk.h"

extern "C" {
#include "access/transam.h"
#include "executor/hashjoin.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

constexpr int kLeastBuckets = 1 << 15;  // a smaller table stays in the cache by itself

HashJoinTuple first_tuple(HashJoinTable table, uint32_t hash) {
    const uint32_t bucket = hash & (table->nbuckets - 1);
    if (table->parallel_state == nullptr) return table->buckets.unshared[bucket];
    return static_cast<HashJoinTuple>(
        dsa_get_address(table->area, dsa_pointer_atomic_read(&table->buckets.shared[bucket])));
}

void fetch(const void* tuple) {
    if (tuple == nullptr) return;
    __builtin_prefetch(tuple);
    __builtin_prefetch(at_offset<uint8_t>(tuple, 56));
}

}  // namespace

JoinPrefetch* JoinPrefetch::offer(const HashJoinState* join, const List* scan_targets) {
    const HashJoin& plan = *as<HashJoin>(join->js.ps.plan);
    if (list_length(plan.hashkeys) != 1) return nullptr;
    const Var* column = scanned_column(each(plan.hashkeys).front(), scan_targets);
    Oid own = InvalidOid;
    Oid other = InvalidOid;
    const bool is_simple = column != nullptr && TypeLayout::of(column->vartype).storage == Storage::kInteger &&
                           get_op_hash_functions(linitial_oid(plan.hashoperators), &own, &other) &&
                           own < FirstGenbkiObjectId;
    return is_simple ? make<JoinPrefetch>(join, column->varattno, own) : nullptr;
}

JoinPrefetch::JoinPrefetch(const HashJoinState* join, AttrNumber attribute, Oid hash_function)
    : join_(join), attribute_(attribute) {
    fmgr_info(hash_function, &hash_function_);
}

// A join that has a table of one batch asks for rows only to probe it, and so it is complete.
void JoinPrefetch::expect(Datum key) {
    const HashJoinTable table = join_->hj_HashTable;
    if (table == nullptr || table->nbatch != 1 || table->curbatch != 0 || table->nbuckets < kLeastBuckets) return;
    const auto hash_of = [&](uint32_t rows_ago) -> uint32_t& { return hashes_[(count_ - rows_ago) % hashes_.size()]; };
    ++count_;
    hash_of(0) = DatumGetUInt32(FunctionCall1(&hash_function_, key));
    const uint32_t bucket = hash_of(0) & (table->nbuckets - 1);
    const bool is_shared = table->parallel_state != nullptr;
    __builtin_prefetch(is_shared ? static_cast<void*>(&table->buckets.shared[bucket])
                                 : static_cast<void*>(&table->buckets.unshared[bucket]));
    fetch(first_tuple(table, hash_of(kStep)));
    if (const HashJoinTuple first = first_tuple(table, hash_of(2 * kStep)))
        fetch(is_shared ? dsa_get_address(table->area, first->next.shared) : first->next.unshared);
}

}  // namespace pg_gpu
