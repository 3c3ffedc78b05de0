// numeric's division, remainder and roundings other than to the nearest.
#pragma once

#include "kernels/values/datetime.h"
#include "kernels/values/decimal.h"

namespace pg_gpu {

PORTABLE int digit_count(uint128_t size) {
    const int estimate = bit_length(size) * 1233 >> 12;  // at most one too low
    return estimate + (size >= power_of_ten(estimate) ? 1 : 0);
}

// The first of a number's digits in base 10000, and that digit's exponent. Both are zero for zero.
struct LeadingDigit {
    int weight;
    uint32_t digit;

    PORTABLE static LeadingDigit of(Decimal a) {
        const uint128_t size = magnitude(a.units());
        if (size == 0) return {0, 0};
        const auto weight = static_cast<int>(floor_divide(digit_count(size) - a.scale - 1, 4));
        const int below = 4 * weight + a.scale;
        if (below < 0) return {weight, static_cast<uint32_t>(size * power_of_ten(-below))};
        if (a.high == 0)
            return {weight, static_cast<uint32_t>(static_cast<uint64_t>(size) / small_power_of_ten(below))};
        return {weight, static_cast<uint32_t>(size / power_of_ten(below))};
    }
};

// The quotient gets at least 16 significant digits, by PostgreSQL's estimate, and no fewer places than an operand.
OUTLINED Maybe<Decimal> divide_decimals(Decimal a, Decimal b) {
    if (a.is_nan() || b.is_nan() || (a.is_special() && b.is_special())) return Decimal::special(kNan);
    if (b.sign() == 0) return undecided;
    if (a.is_special()) return Decimal::infinite(a.sign() * b.sign());
    if (b.is_special()) return Decimal::of(0, 0);
    const LeadingDigit x = LeadingDigit::of(a);
    const LeadingDigit y = LeadingDigit::of(b);
    const int weight = x.weight - y.weight - (x.digit <= y.digit ? 1 : 0);
    const int scale = greater<int>(16 - 4 * weight, greater(a.scale, b.scale));

    // Long division, bringing down as many zeros at a time as fit.
    const uint128_t divisor = magnitude(b.units());
    uint128_t rest = magnitude(a.units());
    int128_t quotient = 0;
    int zeros = scale - a.scale + b.scale;
    do {
        const int step = lesser(zeros, kMaxDecimalDigits - digit_count(rest));
        const Maybe<int128_t> shifted = shift_digits_left(quotient, greater(step, 0));
        if (!shifted.is_present() || step < 0 || (step == 0 && zeros > 0 && rest < divisor)) return undecided;
        rest *= power_of_ten(step);
        const uint128_t part = rest / divisor;
        const Maybe<int128_t> sum = checked_sum(shifted.value, static_cast<int128_t>(part));
        if (!sum.is_present()) return undecided;
        quotient = sum.value;
        rest -= part * divisor;
        zeros -= step;
    } while (zeros > 0);
    const Maybe<int128_t> rounded = checked_sum(quotient, 2 * rest >= divisor ? 1 : 0);
    if (!rounded.is_present()) return undecided;
    return decimal_from(a.sign() * b.sign() < 0 ? -rounded.value : rounded.value, scale);
}

// The whole quotient, or what it leaves.
template <bool kRemainder>
OUTLINED Maybe<Decimal> divide_decimals_wholly(Decimal a, Decimal b) {
    if (a.is_nan() || b.is_nan()) return Decimal::special(kNan);
    if (a.is_special() || b.is_special() || b.sign() == 0) return undecided;
    const int scale = greater(a.scale, b.scale);
    const Maybe<int128_t> x = units_at(a, scale);
    const Maybe<int128_t> y = units_at(b, scale);
    if (!x.is_present() || !y.is_present()) return undecided;
    return kRemainder ? Decimal::of(x.value % y.value, scale) : Decimal::of(x.value / y.value, 0);
}

OUTLINED Maybe<Decimal> truncate_decimal(Decimal a, int64_t scale) {
    if (a.is_special() || scale >= a.scale || scale < -kMaxScale) return round_decimal(a, scale);
    const auto dropped = static_cast<int>(a.scale - scale);
    const int128_t unit = dropped > kMaxDecimalDigits ? 0 : static_cast<int128_t>(power_of_ten(dropped));
    return round_decimal(Decimal::of(unit == 0 ? 0 : a.units() - a.units() % unit, a.scale), scale);
}

// To a whole number: -1 for floor, 1 for ceil, 0 for trunc.
template <int kDirection>
PORTABLE Maybe<Decimal> decimal_towards(Decimal a) {
    const Maybe<Decimal> whole = truncate_decimal(a, 0);
    if (kDirection == 0 || !whole.is_present() || decimal_order(a, whole.value) != kDirection) return whole;
    return add_decimals(whole.value, Decimal::of(kDirection, 0));
}

PORTABLE Maybe<Decimal> round_decimal_wholly(Decimal a) { return round_decimal(a, 0); }
PORTABLE Decimal decimal_magnitude(Decimal a) { return a.sign() < 0 ? negate_decimal(a) : a; }
PORTABLE Decimal decimal_sign(Decimal a) { return a.is_nan() ? a : Decimal::of(a.sign(), 0); }

}  // namespace pg_gpu
