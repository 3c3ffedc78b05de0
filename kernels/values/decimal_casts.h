// Casts between numeric and the other numbers. PostgreSQL casts floats by way of text, so these round exactly
// as a correct printf and strtod do.
#pragma once

#include "kernels/values/decimal.h"
#include "kernels/values/floating.h"

namespace pg_gpu {

// The precision and scale of numeric(p, s).
struct DecimalLimits {
    int precision;
    int scale;

    PORTABLE static bool is_given(int64_t typmod) { return typmod >= 4; }
    PORTABLE static DecimalLimits of(int64_t typmod) {
        const auto packed = static_cast<int>(typmod - 4);
        const int scale = packed & 0x7FF;  // eleven bits, signed
        return {packed >> 16, scale >= 0x400 ? scale - 0x800 : scale};
    }
};

OUTLINED Maybe<Decimal> constrain_decimal(Decimal a, int64_t typmod) {
    if (!DecimalLimits::is_given(typmod) || a.is_nan()) return a;
    const DecimalLimits limits = DecimalLimits::of(typmod);
    const Maybe<Decimal> rounded = round_decimal(a, limits.scale);
    if (a.is_special() || !rounded.is_present()) return undecided;
    const int digits = limits.precision - lesser(limits.scale, 0);
    if (digits <= kMaxDecimalDigits && magnitude(rounded.value.units()) >= power_of_ten(digits)) return undecided;
    return rounded;
}

PORTABLE Decimal integer_to_decimal(int64_t a) { return {a, 0, 0}; }

template <class Width>
PORTABLE Maybe<int64_t> decimal_to_integer(Decimal a) {
    if (a.is_special()) return undecided;
    const Decimal whole = a.scale == 0 ? a : Decimal::of(shift_digits_right(a.units(), a.scale), 0);
    if (whole.high != 0) return undecided;
    return fit_integer<Width>(whole.low);
}

// For exponents up to kMaxDecimalDigits.
PORTABLE uint128_t power_of_five(int exponent) { return power_of_ten(exponent) >> exponent; }

template <class Width>
OUTLINED Maybe<double> decimal_to_float(Decimal a) {
    if (a.is_special()) return a.is_nan() ? not_a_number() : a.sign() * infinity();
    const uint128_t size = magnitude(a.units());
    if (size == 0) return 0.0;
    if (sizeof(Width) == 8 && (size >> 53) == 0 && a.scale <= 18) {
        return static_cast<double>(a.low) / static_cast<double>(small_power_of_ten(a.scale));  // both are exact
    }
    if (a.scale > 27) return undecided;
    // size / 10^scale is a quotient of at least 64 bits times a power of two. One sticky bit stands for the rest.
    const int lift = 128 - bit_length(size);
    const uint128_t divisor = power_of_five(a.scale);
    const uint128_t quotient = (size << lift) / divisor;
    const int excess = bit_length(quotient) - 64;
    const auto kept = static_cast<uint64_t>(quotient >> excess);
    const bool inexact = (static_cast<uint128_t>(kept) << excess) * divisor != size << lift;
    const auto rounded = static_cast<Width>(kept | static_cast<uint64_t>(inexact));
    const double result = ldexp(static_cast<double>(rounded), excess - lift - a.scale);
    return a.sign() < 0 ? -result : result;
}

// significand * 2^exponent * 10^scale, cut to an integer, and how the part cut off compares with a half.
struct ScaledFloat {
    uint128_t whole;
    int rest_versus_half;
};

PORTABLE Maybe<ScaledFloat> scale_float(uint64_t significand, int exponent, int scale) {
    if (scale > 31 || scale < -24) return undecided;
    uint128_t numerator = significand * power_of_five(greater(scale, 0));
    uint128_t denominator = power_of_five(greater(-scale, 0));
    const int twos = exponent + scale;
    uint128_t& shifted = twos >= 0 ? numerator : denominator;
    const int shift = greater(twos, -twos);
    if (bit_length(shifted) + shift > 126) return undecided;
    shifted <<= shift;
    const uint128_t whole = numerator / denominator;
    return ScaledFloat{whole, three_way(2 * (numerator - whole * denominator), denominator)};
}

// Keeps `kDigits` significant digits: 6 for float4 and 15 for float8.
template <int kDigits>
OUTLINED Maybe<Decimal> float_to_decimal(double a) {
    if (!is_finite(a)) return is_nan(a) ? Decimal::special(kNan) : Decimal::infinite(a < 0 ? -1 : 1);
    if (a == 0) return Decimal::of(0, 0);
    int exponent = 0;
    const auto significand = static_cast<uint64_t>(ldexp(frexp(fabs(a), &exponent), 53));
    // The leading digit's place, or one less.
    int scale = kDigits - 1 - static_cast<int>(floor((exponent - 1) * 0.30102999566398120));
    Maybe<ScaledFloat> scaled = scale_float(significand, exponent - 53, scale);
    if (scaled.is_present() && scaled.value.whole >= power_of_ten(kDigits)) {
        scaled = scale_float(significand, exponent - 53, --scale);
    }
    if (!scaled.is_present()) return undecided;
    uint128_t whole = scaled.value.whole;
    const int rest = scaled.value.rest_versus_half;
    if (rest > 0 || (rest == 0 && (whole & 1) != 0)) ++whole;
    const int128_t units = with_sign(whole, a < 0);
    if (scale < 0) return decimal_from(shift_digits_left(units, -scale), 0);
    return strip_trailing_zeros(Decimal::of(units, scale));
}

}  // namespace pg_gpu
