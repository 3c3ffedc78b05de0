// The proleptic Gregorian calendar: casts, arithmetic, fields and truncation of dates and timestamps.
// A timestamptz is an "instant", and a timestamp a "local" time.
#pragma once

#include "kernels/values/interval.h"

namespace pg_gpu {

constexpr int64_t kUnixEpochDate = -10957;

// The year before 1 is 0 here, and 1 BC in SQL.
struct CivilDate {
    int32_t year;
    int32_t month;
    int32_t day;

    // Years are counted from March, which puts the leap day last, in eras of 400 years or 146097 days.
    PORTABLE static CivilDate of(int64_t date) {
        constexpr int64_t kErasBack = 20;
        const auto days = static_cast<uint32_t>(date - 60 + kErasBack * 146097);
        const uint32_t in_era = days % 146097;
        const uint32_t year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
        const uint32_t in_year = in_era - (365 * year + year / 4 - year / 100);
        const uint32_t month = (5 * in_year + 2) / 153;
        return {static_cast<int32_t>(2000 + (days / 146097 - kErasBack) * 400 + year + (month >= 10 ? 1 : 0)),
                static_cast<int32_t>((month + 2) % 12 + 1), static_cast<int32_t>(in_year - (153 * month + 2) / 5 + 1)};
    }

    [[nodiscard]] PORTABLE int64_t date() const {
        const int64_t years = int64_t{year} - 2000 - (month <= 2 ? 1 : 0);
        const int64_t in_era = floor_modulo(years, 400);
        return floor_divide(years, 400) * 146097 + in_era * 365 + in_era / 4 - in_era / 100 +
               (153 * ((month + 9) % 12) + 2) / 5 + day + 59;
    }
};

// 0 for Monday.
PORTABLE int64_t days_into_week(int64_t date) { return floor_modulo(date + 5, 7); }

PORTABLE Maybe<int64_t> valid_timestamp(int128_t time) {
    if (time < kFirstTimestamp || time >= kEndOfTimestamps) return undecided;
    return static_cast<int64_t>(time);
}

PORTABLE Maybe<int64_t> date_to_local(int64_t date) {
    if (is_finite_date(date) && date >= kEndOfTimestampDays) return undecided;
    return date_among_timestamps(date);
}

PORTABLE int64_t local_to_date(int64_t local) {
    if (!is_finite_timestamp(local)) return local < 0 ? INT32_MIN : INT32_MAX;
    return floor_divide(local, kMicrosecondsPerDay);
}

PORTABLE Maybe<int64_t> local_to_time(int64_t local) {
    if (!is_finite_timestamp(local)) return null;
    return floor_modulo(local, kMicrosecondsPerDay);
}

PORTABLE Maybe<int64_t> instant_to_local(int64_t instant, Table<Zone> zone) {
    if (!is_finite_timestamp(instant)) return instant;
    if (!zone.data->covers(instant)) return undecided;
    return instant + zone.data->periods()[zone.data->period_at(instant)].offset;
}

// Halves round away from 2000-01-01.
PORTABLE Maybe<int64_t> round_timestamp(int64_t time, int64_t precision) {
    if (!is_finite_timestamp(time) || precision < 0 || precision >= 6) return time;
    const int64_t unit = small_power_of_ten(static_cast<int>(6 - precision));
    return valid_timestamp((time + (time < 0 ? -unit : unit) / 2) / unit * unit);
}

PORTABLE bool date_is_finite(int64_t date) { return is_finite_date(date); }
PORTABLE bool timestamp_is_finite(int64_t time) { return is_finite_timestamp(time); }

template <int kSign>
PORTABLE Maybe<int64_t> shift_date(int64_t date, int64_t days) {
    if (!is_finite_date(date)) return date;
    date += kSign * days;
    if (date < kFirstDate || date >= kEndOfDates) return undecided;
    return date;
}

PORTABLE Maybe<int64_t> subtract_dates(int64_t a, int64_t b) {
    if (!is_finite_date(a) || !is_finite_date(b)) return undecided;
    return fit_integer<int32_t>(a - b);
}

PORTABLE Maybe<int64_t> add_time_of_day(int64_t local, int64_t time) {
    return is_finite_timestamp(local) ? valid_timestamp(int128_t{local} + time) : local;
}

// A day that the new month lacks becomes its last.
PORTABLE Maybe<int64_t> add_months(int64_t local, int64_t months) {
    const int64_t date = local_to_date(local);
    const CivilDate from = CivilDate::of(date);
    const auto first_of = [&](int64_t later) {
        const int64_t count = from.month - 1 + later;
        return CivilDate{static_cast<int32_t>(from.year + floor_divide(count, 12)),
                         static_cast<int32_t>(floor_modulo(count, 12) + 1), 1}
            .date();
    };
    const int64_t target = lesser(first_of(months) + from.day - 1, first_of(months + 1) - 1);
    return valid_timestamp(local + int128_t{target - date} * kMicrosecondsPerDay);
}

// Months, then days, each by the wall clock of the zone if there is one; then the time.
OUTLINED Maybe<int64_t> add_span(int64_t time, Span by, const Zone* zone) {
    if (by.is_extreme()) return undecided;
    if (!is_finite_timestamp(time)) return time;
    NO_UNROLL
    for (int step = 0; step < 2; ++step) {
        if ((step == 0 ? by.months : by.days) == 0) continue;
        Maybe<int64_t> moved = zone != nullptr ? instant_to_local(time, {zone}) : time;
        if (moved.is_present()) {
            moved = step == 0 ? add_months(moved.value, by.months)
                              : valid_timestamp(moved.value + int128_t{by.days} * kMicrosecondsPerDay);
        }
        if (moved.is_present() && zone != nullptr) moved = local_to_instant(moved.value, {zone});
        if (!moved.is_present()) return undecided;
        time = moved.value;
    }
    return valid_timestamp(int128_t{time} + by.time);
}

template <int kSign>
PORTABLE Maybe<int64_t> shift_instant(int64_t time, Span by, Table<Zone> zone) {
    const Maybe<Span> signed_span = add_intervals<kSign>({}, by);
    return signed_span.is_present() ? add_span(time, signed_span.value, zone.data) : undecided;
}

template <int kSign>
PORTABLE Maybe<int64_t> shift_local(int64_t time, Span by) {
    return shift_instant<kSign>(time, by, {nullptr});
}

// Field by field, borrowing the days of the earlier one's month. Local times may be in another order than their
// instants, so the order is given.
OUTLINED Maybe<Span> age_of(int64_t first, int64_t second, bool is_first_earlier) {
    if (!is_finite_timestamp(first) || !is_finite_timestamp(second)) return undecided;
    const int64_t earlier = is_first_earlier ? first : second;
    const int64_t later = is_first_earlier ? second : first;
    const CivilDate from = CivilDate::of(local_to_date(earlier));
    const CivilDate to = CivilDate::of(local_to_date(later));
    const int64_t clock = floor_modulo(later, kMicrosecondsPerDay) - floor_modulo(earlier, kMicrosecondsPerDay);
    const int64_t days = to.day - from.day - (clock < 0 ? 1 : 0);
    const int64_t month_days = CivilDate{from.year + from.month / 12, from.month % 12 + 1, 1}.date() -
                               CivilDate{from.year, from.month, 1}.date();
    const int64_t sign = is_first_earlier ? -1 : 1;
    return Span::of(int128_t{sign} * floor_modulo(clock, kMicrosecondsPerDay),
                    sign * (days < 0 ? days + month_days : days),
                    sign * (int64_t{12} * (to.year - from.year) + to.month - from.month - (days < 0 ? 1 : 0)));
}

PORTABLE Maybe<int64_t> bin_timestamp(Span stride, int64_t time, int64_t origin) {
    if (!is_finite_timestamp(time)) return time;
    const Decimal length = interval_length(stride);
    const Maybe<int64_t> distance = subtract_integers<int64_t>(time, origin);
    if (!is_finite_timestamp(origin) || stride.months != 0 || magnitude(stride.days) > kEndOfTimestampDays ||
        length.high != 0 || length.low <= 0 || !distance.is_present()) {
        return undecided;
    }
    const int64_t rest = distance.value % length.low;
    return valid_timestamp(int128_t{time} - rest - (rest < 0 ? length.low : 0));
}

PORTABLE Maybe<int64_t> epoch_to_instant(double seconds) {
    if (is_infinite(seconds)) return seconds < 0 ? INT64_MIN : INT64_MAX;
    if (!(seconds > -2.1e11 && seconds < 9.2e12)) return undecided;
    return valid_timestamp(static_cast<int64_t>(rint((seconds + kUnixEpochDate * kSecondsPerDay) * 1e6)));
}

// From the shortest unit to the longest, and then those that are not units.
enum class Field : uint8_t {
    kMicrosecond,
    kMillisecond,
    kSecond,
    kMinute,
    kHour,
    kDay,
    kWeek,
    kMonth,
    kQuarter,
    kYear,
    kDecade,
    kCentury,
    kMillennium,
    kEpoch,
    kDayOfWeek,
    kIsoDayOfWeek,
    kDayOfYear,
    kIsoYear,
    kJulian
};

// The fields of less than a day. `time` may be negative, or longer than a day.
PORTABLE Decimal time_field(int64_t time, Field field) {
    constexpr int64_t kMinute = 60 * kMicrosecondsPerSecond;
    if (field == Field::kHour) return Decimal::of(time / (60 * kMinute), 0);
    if (field == Field::kMinute) return Decimal::of(time / kMinute % 60, 0);
    return Decimal::of(time % kMinute, 3 * static_cast<int>(field));
}

PORTABLE int64_t calendar_field(int64_t date, Field field) {
    if (field == Field::kDayOfWeek) return (days_into_week(date) + 1) % 7;
    if (field == Field::kIsoDayOfWeek) return days_into_week(date) + 1;
    if (field == Field::kJulian) return date - kFirstDate;
    if (field == Field::kEpoch) return (date - kUnixEpochDate) * kSecondsPerDay;
    // An ISO week belongs to the year of its Thursday.
    if (field == Field::kWeek || field == Field::kIsoYear) date += 3 - days_into_week(date);
    const CivilDate civil = CivilDate::of(date);
    const int32_t year = civil.year > 0 ? civil.year : civil.year - 1;
    const auto counted_in = [&](int32_t unit) { return (year + (year > 0 ? unit - 1 : 1 - unit)) / unit; };
    switch (field) {
    case Field::kDay: return civil.day;
    case Field::kMonth: return civil.month;
    case Field::kQuarter: return (civil.month + 2) / 3;
    case Field::kWeek: return (date - CivilDate{civil.year, 1, 1}.date()) / 7 + 1;
    case Field::kDayOfYear: return date - CivilDate{civil.year, 1, 1}.date() + 1;
    case Field::kDecade: return floor_divide(civil.year, 10);
    case Field::kCentury: return counted_in(100);
    case Field::kMillennium: return counted_in(1000);
    default: return year;
    }
}

// Of an infinite date or time, a field that keeps growing is infinite, and one that cycles is NULL.
PORTABLE Maybe<Decimal> infinite_field(int64_t sign, Field field) {
    const bool grows = (field >= Field::kYear && field <= Field::kEpoch) || field >= Field::kIsoYear;
    if (!grows) return null;
    return Decimal::infinite(sign < 0 ? -1 : 1);
}

PORTABLE Maybe<Decimal> date_field(int64_t date, int64_t which) {
    const auto field = static_cast<Field>(which);
    return is_finite_date(date) ? Decimal::of(calendar_field(date, field), 0) : infinite_field(date, field);
}

PORTABLE Maybe<Decimal> local_field(int64_t local, int64_t which) {
    const auto field = static_cast<Field>(which);
    if (!is_finite_timestamp(local)) return infinite_field(local, field);
    if (field < Field::kDay) return time_field(floor_modulo(local, kMicrosecondsPerDay), field);
    if (field != Field::kEpoch) return Decimal::of(calendar_field(local_to_date(local), field), 0);
    const Maybe<int64_t> since = subtract_integers<int64_t>(local, kUnixEpochDate * kMicrosecondsPerDay);
    if (!since.is_present() || since.value == INT64_MAX) return undecided;
    return Decimal::of(since.value, 6);
}

// For an epoch, a year is 365.25 days and a month 30.
PORTABLE int64_t seconds_in_years(Span a) { return int64_t{a.months / 12} * 31557600; }
PORTABLE int64_t seconds_in_months(Span a) { return int64_t{a.months % 12} * 30 * kSecondsPerDay; }

PORTABLE Maybe<Decimal> interval_field(Span a, int64_t which) {
    const auto field = static_cast<Field>(which);
    if (a.is_extreme()) return undecided;
    if (field < Field::kDay) return time_field(a.time, field);
    if (field == Field::kDay || field == Field::kMonth)
        return Decimal::of(field == Field::kDay ? a.days : a.months % 12, 0);
    if (field != Field::kEpoch)
        return Decimal::of(a.months / 12 / small_power_of_ten(static_cast<int>(which) - static_cast<int>(Field::kYear)),
                           0);
    const int64_t seconds = seconds_in_years(a) + seconds_in_months(a) + a.days * kSecondsPerDay;
    return Decimal::of(int128_t{seconds} * kMicrosecondsPerSecond + a.time, 6);
}

// date_part adds its floats up in these orders, which fixes their rounding.
PORTABLE Maybe<double> interval_epoch_as_float(Span a) {
    if (a.is_extreme()) return undecided;
    return static_cast<double>(a.time) / 1e6 + static_cast<double>(seconds_in_years(a)) +
           static_cast<double>(seconds_in_months(a)) + static_cast<double>(a.days * kSecondsPerDay);
}

PORTABLE double field_as_float(Decimal a, int64_t which) {
    if (a.is_special()) return a.sign() * infinity();
    const auto unit = static_cast<double>(small_power_of_ten(a.scale));
    if (a.scale == 0 || static_cast<Field>(which) == Field::kEpoch) return static_cast<double>(a.low) / unit;
    const int64_t seconds = a.low / kMicrosecondsPerSecond;
    return static_cast<double>(seconds) * (1e6 / unit) + static_cast<double>(a.low % kMicrosecondsPerSecond) / unit;
}

PORTABLE Maybe<int64_t> truncate_local(int64_t local, int64_t which) {
    const auto field = static_cast<Field>(which);
    if (!is_finite_timestamp(local)) return local;
    if (field < Field::kDay) {
        const int64_t unit = field == Field::kHour     ? 3600 * kMicrosecondsPerSecond
                             : field == Field::kMinute ? 60 * kMicrosecondsPerSecond
                                                       : small_power_of_ten(3 * static_cast<int>(which));
        return local - floor_modulo(local, unit);
    }
    int64_t date = local_to_date(local);
    if (field == Field::kWeek) date -= days_into_week(date);
    if (field > Field::kWeek) {
        CivilDate civil = CivilDate::of(date);
        if (field >= Field::kDecade && civil.year <= 0) return undecided;
        if (field == Field::kDecade) civil.year -= civil.year % 10;
        if (field > Field::kDecade) civil.year -= (civil.year - 1) % (field == Field::kCentury ? 100 : 1000);
        civil.month = field == Field::kMonth     ? civil.month
                      : field == Field::kQuarter ? civil.month - (civil.month - 1) % 3
                                                 : 1;
        date = CivilDate{civil.year, civil.month, 1}.date();
    }
    return valid_timestamp(int128_t{date} * kMicrosecondsPerDay);
}

// Below a day the offset from UTC is kept. From a day up it is found anew.
PORTABLE Maybe<int64_t> truncate_instant(int64_t instant, int64_t which, Table<Zone> zone) {
    const Maybe<int64_t> local = instant_to_local(instant, zone);
    const Maybe<int64_t> cut = local.is_present() ? truncate_local(local.value, which) : local;
    if (!cut.is_present()) return cut;
    return static_cast<Field>(which) < Field::kDay ? instant - (local.value - cut.value)
                                                   : local_to_instant(cut.value, zone);
}

// For a zone that differs between rows. The host has made a table of each, and aligned it.
PORTABLE Table<Zone> as_zone(Bytes table) { return {reinterpret_cast<const Zone*>(table.data)}; }
PORTABLE Maybe<int64_t> instant_in_zone(int64_t instant, Bytes zone) {
    return instant_to_local(instant, as_zone(zone));
}
PORTABLE Maybe<int64_t> local_in_zone(int64_t local, Bytes zone) { return local_to_instant(local, as_zone(zone)); }
PORTABLE Maybe<int64_t> truncate_in_zone(int64_t instant, int64_t which, Bytes zone) {
    return truncate_instant(instant, which, as_zone(zone));
}

}  // namespace pg_gpu
