// numeric, as a 128-bit integer and its display scale. Results are exact, or undecided if they do not fit.
#pragma once

#include "kernels/values/integer.h"

namespace pg_gpu {

constexpr int kMaxDecimalDigits = 38;  // every number of this many digits fits
constexpr int kMaxScale = 60;
// In place of a scale, in PostgreSQL's order.
constexpr uint8_t kMinusInfinity = 61;
constexpr uint8_t kPlusInfinity = 62;
constexpr uint8_t kNan = 63;

// `high` is zero exactly when the value fits `low`, so columns of ordinary numbers store no high half.
// A special's `low` lies beyond every 18-digit number on the right side, so range tests need not know of it.
struct Decimal {
    int64_t low;
    int64_t high;
    uint8_t scale;

    PORTABLE static Decimal of(int128_t units, int scale) {
        const auto low = static_cast<int64_t>(units);
        return {low, static_cast<int64_t>(units >> 64) ^ (low >> 63), static_cast<uint8_t>(scale)};
    }
    PORTABLE static Decimal special(uint8_t which) {
        return {which == kMinusInfinity ? INT64_MIN : INT64_MAX - (kNan - which), 0, which};
    }
    PORTABLE static Decimal infinite(int sign) { return special(sign < 0 ? kMinusInfinity : kPlusInfinity); }

    [[nodiscard]] PORTABLE int128_t units() const {
        const auto upper = static_cast<uint128_t>(static_cast<uint64_t>(high ^ (low >> 63)));
        return static_cast<int128_t>(upper << 64 | static_cast<uint64_t>(low));
    }
    [[nodiscard]] PORTABLE bool is_special() const { return scale > kMaxScale; }
    [[nodiscard]] PORTABLE bool is_nan() const { return scale == kNan; }
    [[nodiscard]] PORTABLE int sign() const { return three_way<int128_t>(units(), 0); }
};

template <>
struct Codec<Decimal> {
    static constexpr bool kWide = true;
    PORTABLE static Decimal unpack(Value value) {
        return {value.low, value.high, static_cast<uint8_t>(value.tag & kDetailMask)};
    }
    PORTABLE static Value pack(Decimal value) { return {value.low, value.high, value.scale}; }
};

PORTABLE int64_t small_power_of_ten(int exponent) {
    static constexpr int64_t kPowers[] = {1,
                                          10,
                                          100,
                                          1000,
                                          10000,
                                          100000,
                                          1000000,
                                          10000000,
                                          100000000,
                                          1000000000,
                                          10000000000,
                                          100000000000,
                                          1000000000000,
                                          10000000000000,
                                          100000000000000,
                                          1000000000000000,
                                          10000000000000000,
                                          100000000000000000,
                                          1000000000000000000};
    return kPowers[exponent];
}

// For exponents up to kMaxDecimalDigits.
PORTABLE uint128_t power_of_ten(int exponent) {
    uint128_t power = 1;
    for (; exponent > 18; exponent -= 18) power *= static_cast<uint64_t>(small_power_of_ten(18));
    return power * static_cast<uint64_t>(small_power_of_ten(exponent));
}

PORTABLE uint128_t magnitude(int128_t units) {
    return units < 0 ? -static_cast<uint128_t>(units) : static_cast<uint128_t>(units);
}

PORTABLE int128_t with_sign(uint128_t size, bool negative) { return static_cast<int128_t>(negative ? -size : size); }

// Results keep clear of the most negative integer, so that every one can be negated.
OUTLINED Maybe<int128_t> checked_product(int128_t a, int128_t b) {
    const uint128_t x = greater(magnitude(a), magnitude(b));
    const uint128_t y = lesser(magnitude(a), magnitude(b));
    if ((y >> 64) != 0) return undecided;
    const uint128_t lower = static_cast<uint64_t>(x) * y;
    const uint128_t upper = (x >> 64) * y + (lower >> 64);
    if ((upper >> 63) != 0) return undecided;
    return with_sign(upper << 64 | static_cast<uint64_t>(lower), (a < 0) != (b < 0));
}

PORTABLE Maybe<int128_t> checked_sum(int128_t a, int128_t b) {
    const auto sum = static_cast<int128_t>(static_cast<uint128_t>(a) + static_cast<uint128_t>(b));
    if (((a ^ sum) & (b ^ sum)) < 0 || (magnitude(sum) >> 127) != 0) return undecided;
    return sum;
}

OUTLINED Maybe<int128_t> shift_digits_left(int128_t units, int digits) {
    if (units == 0) return units;
    if (digits > kMaxDecimalDigits) return undecided;
    return checked_product(units, static_cast<int128_t>(power_of_ten(digits)));
}

// Halves round away from zero.
OUTLINED int128_t shift_digits_right(int128_t units, int digits) {
    if (digits > kMaxDecimalDigits) return 0;
    const uint128_t unit = power_of_ten(digits);
    return with_sign((magnitude(units) + unit / 2) / unit, units < 0);
}

// The units of a finite number at a scale that is not below its own.
PORTABLE Maybe<int128_t> units_at(Decimal a, int scale) {
    const int digits = scale - a.scale;
    if (digits == 0) return a.units();
    if (a.high == 0 && digits <= 18) return static_cast<int128_t>(a.low) * small_power_of_ten(digits);
    return shift_digits_left(a.units(), digits);
}

PORTABLE Maybe<Decimal> decimal_from(Maybe<int128_t> units, int scale) {
    if (!units.is_present() || scale > kMaxScale) return undecided;
    return Decimal::of(units.value, scale);
}

// Most numbers are finite and fit 64 bits. Two of those can be brought to one scale, and added, with no overflow.
struct SmallPair {
    int128_t first;
    int128_t second;
    int scale;

    PORTABLE static bool can_hold(Decimal a, Decimal b) {
        return (a.high | b.high) == 0 && greater(a.scale, b.scale) <= 18;
    }
    PORTABLE SmallPair(Decimal a, Decimal b) : first(a.low), second(b.low), scale(greater(a.scale, b.scale)) {
        if (a.scale < scale) first = static_cast<int128_t>(a.low) * small_power_of_ten(scale - a.scale);
        if (b.scale < scale) second = static_cast<int128_t>(b.low) * small_power_of_ten(scale - b.scale);
    }
};

PORTABLE int decimal_order(Decimal a, Decimal b) {
    if (SmallPair::can_hold(a, b)) {
        const SmallPair pair(a, b);
        return three_way(pair.first, pair.second);
    }
    if (a.is_special() || b.is_special()) {
        return three_way<int64_t>(a.is_special() ? a.low : 0, b.is_special() ? b.low : 0);
    }
    const int scale = greater(a.scale, b.scale);
    const Maybe<int128_t> x = units_at(a, scale);
    const Maybe<int128_t> y = units_at(b, scale);
    // Only one side is rescaled, and if it overflows it is the larger in magnitude.
    if (!x.is_present()) return a.sign();
    if (!y.is_present()) return -b.sign();
    return three_way(x.value, y.value);
}

PORTABLE bool compare_decimals(Decimal a, Decimal b, Immediate relations) {
    return holds(decimal_order(a, b), relations);
}

PORTABLE Decimal negate_decimal(Decimal a) {
    if (a.is_special()) return a.is_nan() ? a : Decimal::infinite(-a.sign());
    return Decimal::of(-a.units(), a.scale);
}

OUTLINED Maybe<Decimal> add_any_decimals(Decimal a, Decimal b) {
    if (a.is_special() || b.is_special()) {
        if (a.is_special() && b.is_special() && a.scale != b.scale) return Decimal::special(kNan);
        return a.is_special() ? a : b;
    }
    const int scale = greater(a.scale, b.scale);
    const Maybe<int128_t> x = units_at(a, scale);
    const Maybe<int128_t> y = units_at(b, scale);
    if (!x.is_present() || !y.is_present()) return undecided;
    return decimal_from(checked_sum(x.value, y.value), scale);
}

PORTABLE Maybe<Decimal> add_decimals(Decimal a, Decimal b) {
    if (!SmallPair::can_hold(a, b)) return add_any_decimals(a, b);
    const SmallPair pair(a, b);
    return Decimal::of(pair.first + pair.second, pair.scale);
}

PORTABLE Maybe<Decimal> subtract_decimals(Decimal a, Decimal b) {
    if (!SmallPair::can_hold(a, b)) return add_any_decimals(a, negate_decimal(b));
    const SmallPair pair(a, b);
    return Decimal::of(pair.first - pair.second, pair.scale);
}

PORTABLE Maybe<Decimal> multiply_decimals(Decimal a, Decimal b) {
    const int scale = a.scale + b.scale;
    if ((a.high | b.high) == 0 && scale <= kMaxScale) return Decimal::of(static_cast<int128_t>(a.low) * b.low, scale);
    if (a.is_special() || b.is_special()) {
        const int sign = a.sign() * b.sign();
        return a.is_nan() || b.is_nan() || sign == 0 ? Decimal::special(kNan) : Decimal::infinite(sign);
    }
    return decimal_from(checked_product(a.units(), b.units()), scale);
}

// For units whose result is known to fit 64 bits, and to have this scale (src/compiler/plain_decimals.h).
PORTABLE Decimal add_plain(int64_t a, int64_t b, Immediate scale) {
    return {a + b, 0, static_cast<uint8_t>(scale.value)};
}
PORTABLE Decimal subtract_plain(int64_t a, int64_t b, Immediate scale) {
    return {a - b, 0, static_cast<uint8_t>(scale.value)};
}
PORTABLE Decimal multiply_plain(int64_t a, int64_t b, Immediate scale) {
    return {a * b, 0, static_cast<uint8_t>(scale.value)};
}
// Rates are applied so, as in price * (1 - discount).
template <int kSign>
PORTABLE Decimal multiply_plain_by_sum(int64_t a, int64_t b, int64_t c, Immediate scale) {
    return multiply_plain(a, b + kSign * c, scale);
}

// Rounds to `scale` digits after the point, which may be negative.
OUTLINED Maybe<Decimal> round_decimal(Decimal a, int64_t scale) {
    if (a.is_special()) return a;
    if (scale > kMaxScale || scale < -kMaxScale) return undecided;
    const auto digits = static_cast<int>(scale);
    if (digits >= a.scale) return decimal_from(units_at(a, digits), digits);
    const int128_t rounded = shift_digits_right(a.units(), a.scale - digits);
    return digits >= 0 ? Decimal::of(rounded, digits) : decimal_from(shift_digits_left(rounded, -digits), 0);
}

// The shortest form: equal numbers get equal bits.
OUTLINED Decimal strip_trailing_zeros(Decimal a) {
    if (a.is_special()) return a;
    int scale = a.scale;
    if (a.high == 0) {
        int64_t units = a.low;
        for (; scale > 0 && units % 10 == 0; --scale) units /= 10;
        return Decimal::of(units, scale);
    }
    int128_t units = a.units();
    for (; scale > 0 && units % 10 == 0; --scale) units /= 10;
    return Decimal::of(units, scale);
}

}  // namespace pg_gpu
