// Where groups keep their accumulators, and the primitives that read the results.
//
// Each group has a *cell* of 64-bit words, which start as zeros. A small code is its own cell's number; others are
// hashed. Every accumulator is an integer sum, a maximum or a function of bits, so the order of rows never matters.
#pragma once

#include "kernels/base/atomic.h"
#include "kernels/values/bytes.h"
#include "kernels/values/decimal.h"
#include "kernels/values/floating.h"

namespace pg_gpu {

struct GroupHash {
    uint64_t* codes;  // of each cell, or 0. The code 0 has the cell after these, and NULL the next
    uint32_t mask;
    uint32_t most_tries;
    uint64_t seed;
    uint64_t* overflowed;
    bool null_is_code;
};

// Once some code has found no room, the cells are of no use, and rows need not look long.
PORTABLE Maybe<int64_t> group_cell(Value key, Table<GroupHash> table) {
    const GroupHash& hash = *table.data;
    if (key.is_undecided()) return undecided;
    if (key.is_null()) return hash.null_is_code ? Maybe<int64_t>(int64_t{hash.mask} + 2) : null;
    const int64_t code = key.low;
    if (code == 0) return int64_t{hash.mask} + 1;
    const auto start = static_cast<uint32_t>(mix_hash(mix_hash(hash.seed, code), 0));
    NO_UNROLL
    for (uint32_t tries = 0; tries < hash.most_tries; ++tries) {
        uint64_t* place = &hash.codes[(start + tries) & hash.mask];
        uint64_t found = atomic::peek(place);  // a code that is there never changes
        if (found == 0) found = atomic::compare_and_swap<kPooled>(place, uint64_t{0}, static_cast<uint64_t>(code));
        if (found == 0 || found == static_cast<uint64_t>(code)) return place - hash.codes;
        if (tries == 4 && atomic::read(hash.overflowed) != 0) return null;
    }
    atomic::write(hash.overflowed, uint64_t{1});
    return null;
}

// How two words of accumulators become one. Zero changes nothing.
enum class Fold : uint8_t { kAdd, kMaximum, kUnion, kParity };

PORTABLE uint64_t folded(Fold fold, uint64_t a, uint64_t b) {
    return fold == Fold::kAdd ? a + b : fold == Fold::kMaximum ? greater(a, b) : fold == Fold::kUnion ? a | b : a ^ b;
}

// Some words of every cell, and what is done to them.
struct Accumulator {
    enum Kind : uint8_t {
        kCount,  // of the values that are not NULL
        kSum,    // of integers that cannot overflow it
        kLeast,
        kFirst,  // the least of values that rise from row to row, and are all present
        kGreatest,
        kUnion,  // of bits
        kParity,
        // These have a word of flags, and then limbs that each stand for 32 bits but have room to carry.
        kDecimalSum,  // a flag for each scale and special value that it has met
        kFloatSum,    // exact, in units of the smallest double
    };

    static constexpr uint32_t kDecimalLimbs = 4;
    static constexpr uint32_t kFloatLimbs = 67;
    enum FloatFlag : uint8_t { kAny = 1, kNotMinusZero = 2, kHasNan = 4, kHasPlusInfinity = 8, kHasMinusInfinity = 16 };

    Kind kind;
    uint8_t operand;
    uint8_t base;   // the scale at which decimals are added, or the first of a float's limbs that is kept
    uint8_t limbs;  // that are kept
    uint32_t word;  // its first

    [[nodiscard]] PORTABLE uint32_t words() const { return kind < kDecimalSum ? 1 : 1 + limbs; }

    // Of its first word. Limbs are added.
    [[nodiscard]] PORTABLE Fold fold() const {
        return kind <= kSum        ? Fold::kAdd
               : kind <= kGreatest ? Fold::kMaximum
               : kind == kParity   ? Fold::kParity
                                   : Fold::kUnion;
    }

    // An extreme is kept as a maximum that starts at zero.
    [[nodiscard]] PORTABLE uint64_t bias() const {
        return kind == kLeast || kind == kFirst ? INT64_MAX : kind == kGreatest ? uint64_t{1} << 63 : 0;
    }
};

struct AccumulatorColumn {
    const uint64_t* cells;
    uint32_t cell_words;
    Accumulator accumulator;

    [[nodiscard]] PORTABLE const uint64_t* of(int64_t cell) const {
        return cells + cell * cell_words + accumulator.word;
    }
};

PORTABLE int64_t read_accumulator(int64_t cell, Table<AccumulatorColumn> column) {
    return static_cast<int64_t>(*column.data->of(cell) ^ column.data->accumulator.bias());
}

// The sum has the largest scale among its own group's values.
PORTABLE Maybe<Decimal> read_decimal_sum(int64_t cell, Table<AccumulatorColumn> column) {
    const uint64_t* words = column.data->of(cell);
    if (words[0] == 0) return null;
    const int scale = bit_length(words[0]) - 1;
    if (scale > kMaxScale) return Decimal::special(count_bits(words[0] >> kMinusInfinity) > 1 ? kNan : scale);
    uint128_t bits = 0;
    int64_t limb = 0;
    for (uint32_t i = 0; i < Accumulator::kDecimalLimbs; ++i) {
        limb = (limb >> 32) + static_cast<int64_t>(words[1 + i]);
        bits |= static_cast<uint128_t>(static_cast<uint32_t>(limb)) << (32 * i);
    }
    if (limb > INT32_MAX || limb <= INT32_MIN) return undecided;
    const int zeros = column.data->accumulator.base - scale;
    const auto units = static_cast<int128_t>(bits);
    return Decimal::of(zeros == 0 ? units : shift_digits_right(units, zeros), scale);
}

// The exact sum, rounded once.
template <class Width>
PORTABLE Maybe<double> read_float_sum(int64_t cell, Table<AccumulatorColumn> column) {
    const Accumulator accumulator = column.data->accumulator;
    const uint64_t* words = column.data->of(cell);
    const uint64_t flags = words[0];
    const bool is_plus = (flags & Accumulator::kHasPlusInfinity) != 0;
    const bool is_minus = (flags & Accumulator::kHasMinusInfinity) != 0;
    if (flags == 0) return null;
    if ((flags & Accumulator::kHasNan) != 0 || (is_plus && is_minus)) return not_a_number();
    if (is_plus || is_minus) return is_plus ? infinity() : -infinity();
    if ((flags & Accumulator::kNotMinusZero) == 0) return -0.0;

    int64_t carry = 0;
    for (uint32_t i = 0; i < accumulator.limbs; ++i) carry = (carry + static_cast<int64_t>(words[1 + i])) >> 32;
    const int64_t sign = carry < 0 ? -1 : 1;
    // The magnitude's three highest limbs, and whether any bit below them is set.
    uint128_t window = 0;
    uint128_t top = 0;
    bool has_dropped = false;
    bool has_more = false;
    int top_limb = 0;
    carry = 0;
    for (uint32_t i = 0; i <= accumulator.limbs; ++i) {
        carry = (carry >> 32) + (i < accumulator.limbs ? sign * static_cast<int64_t>(words[1 + i]) : 0);
        has_dropped = has_dropped || static_cast<uint32_t>(window) != 0;
        window = window >> 32 | static_cast<uint128_t>(static_cast<uint32_t>(carry)) << 64;
        if (static_cast<uint32_t>(carry) == 0) continue;
        top = window;
        has_more = has_dropped;
        top_limb = static_cast<int>(i);
    }
    if (top == 0) return 0.0;
    const int excess = bit_length(top) - 64;
    has_more = has_more || (top & ((uint128_t{1} << excess) - 1)) != 0;
    const auto rounded = static_cast<Width>(static_cast<uint64_t>(top >> excess) | (has_more ? 1 : 0));
    return static_cast<double>(sign) *
           ldexp(static_cast<double>(rounded), 32 * (accumulator.base + top_limb - 2) + excess - 1074);
}

}  // namespace pg_gpu
