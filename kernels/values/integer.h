// Integer primitives. Every width is held in 64 bits; `Width` is the SQL type that the result must fit.
#pragma once

#include "kernels/values/value.h"

namespace pg_gpu {

template <class Width>
PORTABLE Maybe<int64_t> fit_integer(int64_t value) {
    if (static_cast<Width>(value) != value) return undecided;
    return value;
}

PORTABLE Maybe<int64_t> fit_wide_integer(int128_t value) {
    if (static_cast<int64_t>(value) != value) return undecided;
    return static_cast<int64_t>(value);
}

template <class Width>
PORTABLE Maybe<int64_t> add_integers(int64_t a, int64_t b) {
    const int64_t sum = wrapping_add(a, b);
    if (sizeof(Width) == 8 && ((a ^ sum) & (b ^ sum)) < 0) return undecided;
    return fit_integer<Width>(sum);
}

template <class Width>
PORTABLE Maybe<int64_t> subtract_integers(int64_t a, int64_t b) {
    const int64_t difference = wrapping_subtract(a, b);
    if (sizeof(Width) == 8 && ((a ^ b) & (a ^ difference)) < 0) return undecided;
    return fit_integer<Width>(difference);
}

template <class Width>
PORTABLE Maybe<int64_t> multiply_integers(int64_t a, int64_t b) {
    if constexpr (sizeof(Width) == 8) {
        return fit_wide_integer(static_cast<int128_t>(a) * b);
    } else {
        return fit_integer<Width>(a * b);
    }
}

template <class Width>
PORTABLE Maybe<int64_t> negate_integer(int64_t a) {
    return subtract_integers<Width>(0, a);
}

template <class Width>
PORTABLE Maybe<int64_t> divide_integers(int64_t a, int64_t b) {
    if (b == 0) return undecided;
    if (b == -1) return negate_integer<Width>(a);
    return a / b;
}

PORTABLE Maybe<int64_t> integer_remainder(int64_t a, int64_t b) {
    if (b == 0) return undecided;
    return b == -1 ? 0 : a % b;
}

PORTABLE bool compare_integers(int64_t a, int64_t b, Immediate relations) { return holds(three_way(a, b), relations); }

template <class Width>
PORTABLE Maybe<int64_t> integer_magnitude(int64_t a) {
    return a < 0 ? negate_integer<Width>(a) : a;
}

PORTABLE int64_t bitwise_and(int64_t a, int64_t b) { return a & b; }
PORTABLE int64_t bitwise_or(int64_t a, int64_t b) { return a | b; }
PORTABLE int64_t bitwise_xor(int64_t a, int64_t b) { return a ^ b; }
PORTABLE int64_t bitwise_not(int64_t a) { return ~a; }

// What a count outside the word does is up to the host's processor. A smallint is shifted as an integer.
template <class Width, bool kLeft>
PORTABLE Maybe<int64_t> shift_bits(int64_t a, int64_t count) {
    if (count < 0 || count >= (sizeof(Width) == 8 ? 64 : 32)) return undecided;
    return static_cast<Width>(kLeft ? static_cast<int64_t>(static_cast<uint64_t>(a) << count) : a >> count);
}

PORTABLE bool integer_to_bool(int64_t a) { return a != 0; }

}  // namespace pg_gpu
