// Membership in a constant list: an open-addressing hash table that the backend built.
// Members and probes are in a canonical form, in which equal values have equal bits.
#pragma once

#include "kernels/values/bytes.h"

namespace pg_gpu {

// Followed by its slots, then the bytes of its strings. At least one slot is empty.
struct ValueSet {
    static constexpr uint8_t kEmptySlot = kNullTag;

    uint32_t slot_mask;
    uint32_t miss_state;  // null if the list has a NULL, undecided if it has a value that the device cannot hold

    // A string's `low` is its offset from the start of the set.
    [[nodiscard]] PORTABLE const Value* slots() const { return at_offset<Value>(this, sizeof(ValueSet)); }

    template <class Matches>
    [[nodiscard]] PORTABLE Maybe<bool> probe(uint64_t hash, Matches matches) const {
        for (uint32_t slot = finish_hash(hash) & slot_mask;; slot = (slot + 1) & slot_mask) {
            const Value& member = slots()[slot];
            if (member.tag == kEmptySlot) break;
            if (matches(member)) return true;
        }
        if (miss_state != 0) return static_cast<Absence>(miss_state);
        return false;
    }
};

PORTABLE uint64_t hash_wide(Value value) { return mix_hash(mix_hash(value.tag, value.low), value.high); }

PORTABLE Maybe<bool> in_integer_set(int64_t value, Table<ValueSet> set) {
    return set.data->probe(mix_hash(0, value), [&](const Value& member) { return member.low == value; });
}

PORTABLE Maybe<bool> in_wide_set(Value value, Table<ValueSet> set) {
    if (!value.is_present()) return value.is_undecided() ? undecided : null;
    return set.data->probe(hash_wide(value), [&](const Value& member) {
        return member.low == value.low && member.high == value.high && member.tag == value.tag;
    });
}

PORTABLE Maybe<bool> in_bytes_set(Bytes value, Table<ValueSet> set) {
    return set.data->probe(hash_bytes(value), [&](const Value& member) {
        return same_bytes(value, {at_offset<uint8_t>(set.data, member.low), static_cast<uint32_t>(member.high)});
    });
}

}  // namespace pg_gpu
