// Finds, for the code of a join's keys, one row of the side that was built. Where several rows have the code, that one
// stands for them all.
//
// Codes that lie close together have a bit each, which is all that a test of membership reads. If they also fill enough
// of their range, an array gives their rows. Otherwise a hash table does.
#pragma once

#include "kernels/tables/cells.h"

namespace pg_gpu {

// The codes from `first` on that some row has.
struct CodeSet {
    int64_t first;
    uint64_t span;  // 0 if there is no such set
    RowMarks marks;

    [[nodiscard]] PORTABLE uint64_t offset_of(int64_t code) const { return wrapping_subtract(code, first); }
    [[nodiscard]] PORTABLE bool has(int64_t code) const { return offset_of(code) < span && marks.has(offset_of(code)); }
};

struct KeyIndex {
    static constexpr uint32_t kNoRow = UINT32_MAX;

    CodeSet set;
    uint32_t* rows;     // by offset in the set, and valid only for its members
    uint64_t* buckets;  // at most half are in use. Each has half of a hash above a row's number plus one, or is 0
    uint32_t bucket_mask;
    uint64_t seed;  // random, so that no data can be made to collide
    Plane codes;    // of the rows

    [[nodiscard]] PORTABLE uint64_t hash_of(int64_t code) const { return mix_hash(mix_hash(seed, code), 0); }

    [[nodiscard]] PORTABLE bool holds(uint64_t bucket, uint64_t hash, int64_t code) const {
        return (bucket ^ hash) >> 32 == 0 && codes[static_cast<uint32_t>(bucket) - 1] == code;
    }

    [[nodiscard]] PORTABLE uint32_t find(int64_t code) const {
        if (set.span != 0 && !set.has(code)) return kNoRow;
        if (rows != nullptr) return rows[set.offset_of(code)];
        const uint64_t hash = hash_of(code);
        NO_UNROLL
        for (auto place = static_cast<uint32_t>(hash);; ++place) {
            const uint64_t bucket = buckets[place & bucket_mask];
            if (bucket == 0 || holds(bucket, hash, code)) return static_cast<uint32_t>(bucket) - 1;
        }
    }
};

PORTABLE bool has_code(int64_t code, Table<KeyIndex> index) {
    return index.data->set.span != 0 ? index.data->set.has(code) : index.data->find(code) != KeyIndex::kNoRow;
}

PORTABLE Maybe<int64_t> find_row(int64_t code, Table<KeyIndex> index) {
    const uint32_t row = index.data->find(code);
    if (row == KeyIndex::kNoRow) return null;
    return row;
}

}  // namespace pg_gpu
