// Join keys and sort keys, reduced to 64 bits.
#pragma once

#include "kernels/values/set.h"

namespace pg_gpu {

// Equal canonical values have equal fingerprints. An integer is its own.
PORTABLE int64_t bytes_fingerprint(Bytes value) { return static_cast<int64_t>(hash_bytes(value)); }

PORTABLE Maybe<int64_t> wide_fingerprint(Value value) {
    if (!value.is_present()) return value.is_undecided() ? undecided : null;
    return static_cast<int64_t>(hash_wide(value));
}

// The fingerprints of a join's other side: a bit for each if they lie close together, and otherwise a Bloom filter.
// It may pass a key that is not there, but never stops one that is. Followed by its words.
struct KeyFilter {
    int64_t first;
    uint64_t span;  // 0 for a Bloom filter
    uint64_t word_mask;

    struct Probe {
        uint64_t word;
        uint32_t bits;
    };

    [[nodiscard]] PORTABLE Probe probe(int64_t key) const {
        const auto offset = static_cast<uint64_t>(wrapping_subtract(key, first));
        if (span != 0) return {offset / 32, 1U << (offset % 32)};
        const uint64_t hash = mix_hash(mix_hash(0, key), 0);
        return {(hash >> 32) & word_mask, 1U << (hash % 32) | 1U << (hash / 32 % 32) | 1U << (hash / 1024 % 32)};
    }
};

PORTABLE bool may_have_key(int64_t key, Table<KeyFilter> table) {
    const KeyFilter& filter = *table.data;
    if (filter.span != 0 && static_cast<uint64_t>(wrapping_subtract(key, filter.first)) >= filter.span) return false;
    const KeyFilter::Probe probe = filter.probe(key);
    return (at_offset<uint32_t>(&filter, sizeof(KeyFilter))[probe.word] & probe.bits) == probe.bits;
}

// The first eight bytes, as a number that sorts as they do.
PORTABLE int64_t bytes_rank(Bytes text) {
    uint64_t rank = 0;
    for (uint32_t i = 0; i < 8; ++i) rank = rank << 8 | (i < text.size ? text.data[i] : 0);
    return static_cast<int64_t>(rank ^ (uint64_t{1} << 63));
}

}  // namespace pg_gpu
