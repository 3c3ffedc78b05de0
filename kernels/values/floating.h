// Floating-point primitives, with PostgreSQL's order (NaN equals itself and is above all) and its range errors.
// `Width` is float or double: the precision in which the operation is done.
#pragma once

#include <cmath>

#include "kernels/values/value.h"

namespace pg_gpu {

constexpr int64_t kInfinityBits = 0x7FF0000000000000;

PORTABLE double infinity() { return bits_as<double>(kInfinityBits); }
PORTABLE double not_a_number() { return bits_as<double>(int64_t{0x7FF8000000000000}); }
PORTABLE bool is_nan(double a) { return (bits_as<int64_t>(a) & INT64_MAX) > kInfinityBits; }
PORTABLE bool is_infinite(double a) { return (bits_as<int64_t>(a) & INT64_MAX) == kInfinityBits; }
PORTABLE bool is_finite(double a) { return (bits_as<int64_t>(a) & INT64_MAX) < kInfinityBits; }

// Columns hold a float as an integer that sorts as PostgreSQL sorts the float (with -0 just below +0), and
// from which every bit comes back. The subtraction wraps negative NaNs around to the top.
template <class Bits>
struct FloatKey {
    static constexpr int kWidth = sizeof(Bits) * 8;
    static constexpr uint64_t kMagnitude = (uint64_t{1} << (kWidth - 1)) - 1;
    static constexpr uint64_t kNegativeNans = (uint64_t{1} << (kWidth == 64 ? 52 : 23)) - 1;

    PORTABLE static Bits fold(Bits bits) { return bits < 0 ? static_cast<Bits>(bits ^ kMagnitude) : bits; }
    PORTABLE static int64_t from_bits(Bits bits) { return static_cast<Bits>(fold(bits) - kNegativeNans); }
    PORTABLE static Bits to_bits(int64_t key) { return fold(static_cast<Bits>(key + kNegativeNans)); }
};

PORTABLE double float4_from_key(int64_t key) { return bits_as<float>(FloatKey<int32_t>::to_bits(key)); }
PORTABLE double float8_from_key(int64_t key) { return bits_as<double>(FloatKey<int64_t>::to_bits(key)); }

// An integer that is equal, and ordered, exactly as the float is.
PORTABLE int64_t float_rank(double a) {
    if (is_nan(a)) return INT64_MAX;
    return FloatKey<int64_t>::fold(a == 0 ? 0 : bits_as<int64_t>(a));
}

PORTABLE bool compare_floats(double a, double b, Immediate relations) {
    return holds(three_way(float_rank(a), float_rank(b)), relations);
}

template <class Width>
PORTABLE Maybe<double> add_floats(double a, double b) {
    const double sum = static_cast<Width>(a) + static_cast<Width>(b);
    if (is_infinite(sum) && !is_infinite(a) && !is_infinite(b)) return undecided;
    return sum;
}

template <class Width>
PORTABLE Maybe<double> subtract_floats(double a, double b) {
    return add_floats<Width>(a, -b);
}

template <class Width>
PORTABLE Maybe<double> multiply_floats(double a, double b) {
    const double product = static_cast<Width>(a) * static_cast<Width>(b);
    if (is_infinite(product) && !is_infinite(a) && !is_infinite(b)) return undecided;
    if (product == 0 && a != 0 && b != 0) return undecided;
    return product;
}

template <class Width>
PORTABLE Maybe<double> divide_floats(double a, double b) {
    if (b == 0 && !is_nan(a)) return undecided;
    const double quotient = static_cast<Width>(a) / static_cast<Width>(b);
    if (is_infinite(quotient) && !is_infinite(a)) return undecided;
    if (quotient == 0 && a != 0 && !is_infinite(b)) return undecided;
    return quotient;
}

PORTABLE double negate_float(double a) { return -a; }

PORTABLE double float_magnitude(double a) { return fabs(a); }
PORTABLE double float_sign(double a) { return a > 0 ? 1 : a < 0 ? -1 : 0; }
PORTABLE double round_float(double a) { return rint(a); }
PORTABLE double float_floor(double a) { return floor(a); }
PORTABLE double float_ceiling(double a) { return ceil(a); }
PORTABLE double truncate_float(double a) { return trunc(a); }

template <class Width>
PORTABLE double integer_to_float(int64_t a) {
    return static_cast<Width>(a);
}

PORTABLE Maybe<double> float8_to_float4(double a) {
    const double narrowed = static_cast<float>(a);
    if ((is_infinite(narrowed) && !is_infinite(a)) || (narrowed == 0 && a != 0)) return undecided;
    return narrowed;
}

template <class Width>
PORTABLE Maybe<int64_t> float_to_integer(double a) {
    constexpr auto kLimit = static_cast<double>(uint64_t{1} << (sizeof(Width) * 8 - 1));
    const double rounded = rint(a);
    if (!(rounded >= -kLimit && rounded < kLimit)) return undecided;
    return static_cast<int64_t>(rounded);
}

}  // namespace pg_gpu
