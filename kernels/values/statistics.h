// What statistics need beyond arithmetic: the root of a numeric variance, and the buckets of a histogram.
#pragma once

#include "kernels/values/decimal_division.h"
#include "kernels/values/floating.h"

namespace pg_gpu {

// The square root, rounded at the number's own scale. It is found a digit at a time, as on paper.
OUTLINED Maybe<Decimal> decimal_root(Decimal a) {
    if (a.is_nan()) return a;
    if (a.is_special() || a.sign() < 0) return undecided;
    // The radicand is the units followed by `scale` zeros.
    const uint128_t units = magnitude(a.units());
    const int digits = digit_count(units) + a.scale;
    if (digits > 2 * (kMaxDecimalDigits - 3)) return undecided;
    const auto digit_at = [&](int place) {
        return place < a.scale || place >= digits ? 0
                                                  : static_cast<uint32_t>(units / power_of_ten(place - a.scale) % 10);
    };
    uint128_t root = 0;
    uint128_t rest = 0;
    NO_UNROLL
    for (int place = (digits + 1) / 2 * 2; place > 0; place -= 2) {
        rest = 100 * rest + (10 * digit_at(place - 1) + digit_at(place - 2));
        for (root *= 10; rest > 2 * root; ++root) rest -= 2 * root + 1;
    }
    return Decimal::of(static_cast<int128_t>(rest > root ? root + 1 : root), a.scale);
}

// An instruction has only three operands, so width_bucket's bounds travel as one.
PORTABLE Value pair_floats(double first, double second) {
    return {bits_as<int64_t>(first), bits_as<int64_t>(second), 0};
}

// PostgreSQL's versions multiply and divide in different orders. Where that matters, the value is undecided.
OUTLINED Maybe<int64_t> float_bucket(double value, int64_t count, Value bounds) {
    if (!bounds.is_present()) return bounds.is_null() ? null : undecided;
    const double sign = bits_as<double>(bounds.low) < bits_as<double>(bounds.high) ? 1 : -1;
    const double first = sign * bits_as<double>(bounds.low);
    const double end = sign * bits_as<double>(bounds.high);
    value *= sign;
    if (count <= 0 || count == INT32_MAX || is_nan(value) || !is_finite(end - first) || first == end) return undecided;
    if (value < first || value >= end) return value < first ? 0 : count + 1;
    const auto buckets = static_cast<double>(count);
    const double bucket = floor(buckets * ((value - first) / (end - first)));
    if (bucket >= buckets || floor(buckets * (value - first) / (end - first) + 1) != bucket + 1) return undecided;
    return static_cast<int64_t>(bucket) + 1;
}

// Of the value and the far bound, both less the near one. Older versions round the quotient before they cut it off.
OUTLINED Maybe<int64_t> decimal_bucket(Decimal offset, Decimal span, int64_t count) {
    if (count <= 0 || count == INT32_MAX || offset.is_special() || span.is_special() || span.sign() == 0)
        return undecided;
    if (offset.sign() == -span.sign()) return 0;
    if (decimal_order(offset, span) != -span.sign()) return count + 1;
    const Maybe<Decimal> product = multiply_decimals(offset, Decimal::of(count, 0));
    if (!product.is_present()) return undecided;
    const Maybe<Decimal> exact = divide_decimals_wholly<false>(product.value, span);
    Maybe<Decimal> rounded = divide_decimals(product.value, span);
    if (rounded.is_present()) rounded = truncate_decimal(rounded.value, 0);
    if (!exact.is_present() || !rounded.is_present() || exact.value.low != rounded.value.low) return undecided;
    return exact.value.low + 1;
}

}  // namespace pg_gpu
