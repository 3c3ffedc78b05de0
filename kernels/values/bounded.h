// Floats that are known only to within a bound.
//
// The device's sin, exp and the like differ from the host's in the last bits. So each gives its result with a bound
// on its distance from PostgreSQL's, later operations widen the bound, and a comparison that is too near to call is
// undecided. So is any result near which PostgreSQL might raise.
#pragma once

#include "kernels/values/decimal_casts.h"

namespace pg_gpu {

// An exact float is one whose error is zero: a double's `high` is.
struct Bounded {
    double value;
    double error;

    [[nodiscard]] PORTABLE bool is_exact() const { return error == 0; }
    [[nodiscard]] PORTABLE double least_magnitude() const { return fabs(value) - error; }
};

template <>
struct Codec<Bounded> {
    static constexpr bool kWide = true;
    PORTABLE static Bounded unpack(Value value) { return {bits_as<double>(value.low), bits_as<double>(value.high)}; }
    PORTABLE static Value pack(Bounded a) { return {bits_as<int64_t>(a.value), bits_as<int64_t>(a.error), 0}; }
};

constexpr double kUlp = 0x1p-52;
// CUDA documents at most 2 ulp for these functions and glibc at most 2. This leaves room for other C libraries.
constexpr double kLibraryError = 16 * kUlp;
constexpr double kRadiansPerDegree = 0.0174532925199432957692;

// `inherited` is what the operands' errors can do to the true result, and `relative` is this operation's own.
PORTABLE Maybe<Bounded> bounded(double value, double inherited, double relative) {
    const double error = (inherited + (fabs(value) + inherited) * relative) * (1 + 1e-9);
    const double reach = fabs(value) + error;
    const bool may_underflow = fabs(value) <= error ? error < 1e-100 : fabs(value) < 1e-280;
    if (!(reach < 1e300) || (may_underflow && reach != 0)) return undecided;
    return Bounded{value, error};
}

PORTABLE Maybe<Bounded> exactly(Maybe<double> result) {
    if (!result.is_present()) return undecided;
    return Bounded{result.value, 0};
}

PORTABLE Maybe<bool> compare_bounded(Bounded a, Bounded b, Immediate relations) {
    const double error = a.error + b.error;
    if (error != 0 && fabs(a.value - b.value) <= error * (1 + 1e-9)) return undecided;
    return compare_floats(a.value, b.value, relations);
}

PORTABLE Bounded negate_bounded(Bounded a) { return {-a.value, a.error}; }
PORTABLE Bounded bounded_magnitude(Bounded a) { return {fabs(a.value), a.error}; }

PORTABLE Maybe<Bounded> add_bounded(Bounded a, Bounded b) {
    if (a.error + b.error == 0 || is_nan(a.value) || is_nan(b.value))
        return exactly(add_floats<double>(a.value, b.value));
    return bounded(a.value + b.value, a.error + b.error, 2 * kUlp);
}

PORTABLE Maybe<Bounded> subtract_bounded(Bounded a, Bounded b) { return add_bounded(a, negate_bounded(b)); }

PORTABLE Maybe<Bounded> multiply_bounded(Bounded a, Bounded b) {
    const Maybe<double> product = multiply_floats<double>(a.value, b.value);
    if (a.error + b.error == 0 || !product.is_present() || is_nan(a.value) || is_nan(b.value)) return exactly(product);
    const double inherited = fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error;
    const bool is_zero = (a.value == 0 && a.is_exact()) || (b.value == 0 && b.is_exact());
    if (inherited == 0 && !is_zero) return undecided;  // the bound itself underflowed
    return bounded(product.value, inherited, 2 * kUlp);
}

PORTABLE Maybe<Bounded> divide_bounded(Bounded a, Bounded b) {
    const Maybe<double> quotient = divide_floats<double>(a.value, b.value);
    if (a.error + b.error == 0 || !quotient.is_present() || is_nan(a.value)) return exactly(quotient);
    if (!(b.least_magnitude() > 0)) return undecided;
    const double inherited = (a.error + fabs(quotient.value) * b.error) / b.least_magnitude();
    if (inherited == 0 && !(a.value == 0 && a.is_exact())) return undecided;
    return bounded(quotient.value, inherited, 2 * kUlp);
}

// For a function that never decreases and is constant in steps, such as floor.
template <class Result, auto kStep>
PORTABLE Maybe<Result> step_of_bounded(Bounded a) {
    const Maybe<Result> result = kStep(a.value);
    if (a.is_exact()) return result;
    const double reach = a.error + 2 * kUlp * fabs(a.value);
    const Maybe<Result> below = kStep(a.value - reach);
    const Maybe<Result> above = kStep(a.value + reach);
    if (!below.is_present() || !above.is_present() || pack(below.value).low != pack(above.value).low) return undecided;
    return result;
}

PORTABLE Maybe<double> square_root(double a) {
    if (a < 0) return undecided;
    return sqrt(a);
}

PORTABLE Maybe<Bounded> bounded_square_root(Bounded a) {
    if (a.is_exact()) return exactly(square_root(a.value));
    if (a.value - a.error < 0) return undecided;
    return bounded(sqrt(a.value), a.error / sqrt(a.value), 2 * kUlp);
}

PORTABLE Maybe<double> to_radians(double a) { return multiply_floats<double>(a, kRadiansPerDegree); }
PORTABLE Maybe<double> to_degrees(double a) { return divide_floats<double>(a, kRadiansPerDegree); }
PORTABLE Maybe<Bounded> bounded_to_radians(Bounded a) { return multiply_bounded(a, {kRadiansPerDegree, 0}); }
PORTABLE Maybe<Bounded> bounded_to_degrees(Bounded a) { return divide_bounded(a, {kRadiansPerDegree, 0}); }

enum class Function : uint8_t {
    kSin,
    kCos,
    kTan,
    kCot,
    kAsin,
    kAcos,
    kAtan,
    kExp,
    kLn,
    kLog10,
    kCbrt,
    kSinh,
    kCosh,
    kTanh
};

// The function's value at x, and a bound on its slope within `error` of x: infinite or NaN if there is none.
struct Tangent {
    double value;
    double slope;
};

template <Function kWhich>
PORTABLE Tangent tangent_at(double x, double error) {
    using enum Function;
    if constexpr (kWhich == kSin) return {sin(x), 1};
    if constexpr (kWhich == kCos) return {cos(x), 1};
    if constexpr (kWhich == kAtan) return {atan(x), 1};
    if constexpr (kWhich == kTanh) return {tanh(x), 1};
    if constexpr (kWhich == kTan || kWhich == kCot) {
        const double value = kWhich == kTan ? tan(x) : 1 / tan(x);
        return {value, error * (1 + fabs(value)) < 1e-3 ? 2 * (1 + value * value) : infinity()};
    }
    if constexpr (kWhich == kAsin || kWhich == kAcos) {
        const double far = fabs(x) + (error == 0 ? 0 : error + kUlp);
        return {kWhich == kAsin ? asin(x) : acos(x), 2 / sqrt((1 - far) * (1 + far))};
    }
    if constexpr (kWhich == kExp || kWhich == kSinh || kWhich == kCosh) {
        const double value = kWhich == kExp ? exp(x) : kWhich == kSinh ? sinh(x) : cosh(x);
        const double slope = 2 * fabs(value) + (kWhich == kExp ? 0 : 2);
        return {kWhich == kExp && value == 0 ? not_a_number() : value, error < 1e-3 ? slope : infinity()};
    }
    if constexpr (kWhich == kLn || kWhich == kLog10) {
        return {kWhich == kLn ? log(x) : log10(x), x > 2 * error ? 2 / x : infinity()};
    }
    const double root = cbrt(x);
    return {root, fabs(x) > 2 * error ? fabs(root / x) : infinity()};
}

template <Function kWhich>
PORTABLE Maybe<Bounded> library_function(Bounded a) {
    if (is_nan(a.value)) return a;
    if (is_infinite(a.value)) return undecided;
    const Tangent tangent = tangent_at<kWhich>(a.value, a.error);
    return bounded(tangent.value, a.is_exact() ? 0 : tangent.slope * a.error, kLibraryError);
}

// PostgreSQL's functions in degrees take another route, which is exact at the well-known angles.
PORTABLE Maybe<Bounded> angle_from_degrees(Bounded a) {
    if (is_nan(a.value)) return a;
    return bounded(a.value * kRadiansPerDegree, a.error * kRadiansPerDegree + kLibraryError, kLibraryError);
}

PORTABLE Maybe<Bounded> angle_in_degrees(Bounded a) {
    if (is_nan(a.value)) return a;
    return bounded(a.value / kRadiansPerDegree, (a.error + kLibraryError) / kRadiansPerDegree, kLibraryError);
}

OUTLINED Maybe<Bounded> bounded_atan2(Bounded y, Bounded x) {
    const double error = x.error + y.error;
    const double distance = greater(fabs(x.value), fabs(y.value));
    const bool near_cut = x.value - x.error <= 0 && y.least_magnitude() <= 0;
    if (!is_finite(x.value) || !is_finite(y.value) || near_cut || !(distance > 4 * error)) return undecided;
    const double angle = atan2(y.value, x.value);
    if (angle == 0 && y.value != 0) return undecided;
    return bounded(angle, 2 * error / distance, kLibraryError);
}

PORTABLE Maybe<Bounded> bounded_power(Bounded base, Bounded exponent) {
    if (!is_finite(base.value) || !is_finite(exponent.value)) return undecided;
    if (base.value == 0 && base.is_exact() && exponent.value - exponent.error > 0)
        return Bounded{pow(base.value, exponent.value), 0};
    const bool is_whole = exponent.is_exact() && exponent.value == floor(exponent.value);
    if (!(base.least_magnitude() > 0) || (base.value < 0 && !is_whole)) return undecided;
    if (is_whole && exponent.value == 2) {
        const double square = base.value * base.value;
        return square == 0 ? undecided
                           : bounded(square, (2 * fabs(base.value) + base.error) * base.error, kLibraryError);
    }
    const double value = pow(base.value, exponent.value);
    // Of the result's logarithm.
    double drift = (fabs(exponent.value) + exponent.error) * base.error / base.least_magnitude();
    if (!exponent.is_exact()) drift += fabs(log(fabs(base.value))) * exponent.error;
    if (value == 0 || !(drift < 1e-3)) return undecided;
    return bounded(value, 1.01 * fabs(value) * drift, kLibraryError);
}

PORTABLE Maybe<Bounded> bounded_logarithm(Bounded base, Bounded number) {
    const Maybe<Bounded> above = library_function<Function::kLn>(number);
    const Maybe<Bounded> below = library_function<Function::kLn>(base);
    return above.is_present() && below.is_present() ? divide_bounded(above.value, below.value) : undecided;
}

// numeric's own sqrt, ln, exp and power are rounded to 16 digits or so, which a float can bound too.
PORTABLE Maybe<Bounded> decimal_to_bounded(Decimal a) {
    const Maybe<double> value = decimal_to_float<double>(a);
    if (a.is_special() || !value.is_present()) return undecided;
    const bool is_exact = a.high == 0 && magnitude(a.low) < (uint64_t{1} << 53) &&
                          (a.scale == 0 || (a.scale <= 18 && a.low % small_power_of_ten(a.scale) == 0));
    return bounded(value.value, 0, is_exact ? 0 : kUlp);
}

PORTABLE Maybe<Bounded> allow_for_decimal_rounding(Bounded a) { return bounded(a.value, a.error + 1e-15, 1e-13); }

}  // namespace pg_gpu
