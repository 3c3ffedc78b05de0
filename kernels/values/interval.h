// Intervals, and times of day (microseconds from midnight).
#pragma once

#include "kernels/values/datetime.h"
#include "kernels/values/decimal.h"
#include "kernels/values/floating.h"

namespace pg_gpu {

struct Span {
    int64_t time;
    int32_t days;
    int32_t months;

    // What newer servers take for an infinite interval, and its neighbours, are left to the host.
    [[nodiscard]] PORTABLE bool is_extreme() const { return months == INT32_MAX || months <= -INT32_MAX; }

    PORTABLE static Maybe<Span> of(int128_t time, int64_t days, int64_t months) {
        const Span span{static_cast<int64_t>(time), static_cast<int32_t>(days), static_cast<int32_t>(months)};
        if (span.time != time || span.days != days || span.months != months || span.is_extreme()) return undecided;
        return span;
    }
};

template <>
struct Codec<Span> {
    static constexpr bool kWide = true;
    PORTABLE static Span unpack(Value value) {
        return {value.low, static_cast<int32_t>(value.high), static_cast<int32_t>(value.high >> 32)};
    }
    PORTABLE static Value pack(Span span) {
        return {span.time,
                static_cast<int64_t>(static_cast<uint64_t>(span.months) << 32 | static_cast<uint32_t>(span.days)), 0};
    }
};

// What comparisons go by: a month is 30 days, and a day 24 hours.
PORTABLE Decimal interval_length(Span a) {
    return Decimal::of(static_cast<int128_t>(int64_t{a.months} * 30 + a.days) * kMicrosecondsPerDay + a.time, 0);
}

template <int kSign>
PORTABLE Maybe<Span> add_intervals(Span a, Span b) {
    if (a.is_extreme() || b.is_extreme()) return undecided;
    return Span::of(a.time + int128_t{kSign} * b.time, a.days + int64_t{kSign} * b.days,
                    a.months + int64_t{kSign} * b.months);
}

PORTABLE Maybe<Span> negate_interval(Span a) { return add_intervals<-1>({}, a); }

// Fractions of months spill into days, and fractions of days into time, each rounded to a millionth on the way.
template <bool kDivides>
OUTLINED Maybe<Span> scale_interval(Span a, double factor) {
    const auto scaled = [&](double part) { return kDivides ? part / factor : part * factor; };
    const auto to_millionths = [](double value) { return rint(value * 1e6) / 1e6; };
    const double months = scaled(a.months);
    const double days = scaled(a.days);
    if (a.is_extreme() || !is_finite(factor) || !(fabs(months) < 1e9 && fabs(days) < 1e9)) return undecided;
    const double spilled_days = to_millionths((months - trunc(months)) * 30);
    double seconds = to_millionths((days - trunc(days) + spilled_days - trunc(spilled_days)) * kSecondsPerDay);
    const double whole_days = fabs(seconds) >= kSecondsPerDay ? trunc(seconds / kSecondsPerDay) : 0;
    seconds -= whole_days * kSecondsPerDay;
    const double time = rint(scaled(static_cast<double>(a.time)) + seconds * 1e6);
    if (!(fabs(time) < 9e18)) return undecided;
    return Span::of(static_cast<int64_t>(time), static_cast<int64_t>(trunc(days) + whole_days + trunc(spilled_days)),
                    static_cast<int64_t>(months));
}

PORTABLE Maybe<Span> subtract_timestamps(int64_t a, int64_t b) {
    const Maybe<int64_t> time = subtract_integers<int64_t>(a, b);
    if (!is_finite_timestamp(a) || !is_finite_timestamp(b) || !time.is_present()) return undecided;
    return Span::of(time.value % kMicrosecondsPerDay, time.value / kMicrosecondsPerDay, 0);
}

// A sum of intervals is one of each of their parts: 0 for the time, 1 for the days and 2 for the months.
PORTABLE Maybe<int64_t> interval_part(Span a, Immediate part) {
    if (a.is_extreme()) return undecided;
    return part.value == 0 ? a.time : part.value == 1 ? a.days : a.months;
}

PORTABLE Maybe<Span> interval_of_parts(Decimal time, Decimal days, Decimal months) {
    if ((days.high | months.high) != 0) return undecided;
    return Span::of(time.units(), days.low, months.low);
}

PORTABLE Span time_to_interval(int64_t time) { return {time, 0, 0}; }
PORTABLE Span subtract_times(int64_t a, int64_t b) { return {a - b, 0, 0}; }

// A time of day wraps around.
template <int kSign>
PORTABLE Maybe<int64_t> shift_time(int64_t time, Span by) {
    if (by.is_extreme() || magnitude(by.time) > INT64_MAX / 2) return undecided;
    return floor_modulo(time + kSign * by.time, kMicrosecondsPerDay);
}

PORTABLE Maybe<int64_t> interval_to_time(Span a) { return shift_time<1>(0, a); }

}  // namespace pg_gpu
