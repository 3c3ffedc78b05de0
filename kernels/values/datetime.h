// Dates (days) and timestamps (microseconds), both counted from 2000-01-01, and time zones.
#pragma once

#include "kernels/values/value.h"

namespace pg_gpu {

constexpr int64_t kMicrosecondsPerSecond = 1000000;
constexpr int64_t kSecondsPerDay = 86400;
constexpr int64_t kMicrosecondsPerDay = kSecondsPerDay * kMicrosecondsPerSecond;
constexpr int64_t kFirstDate = -2451545;            // 4714-11-24 BC
constexpr int64_t kEndOfDates = 2145031949;         // 5874898-01-01
constexpr int64_t kEndOfTimestampDays = 106751983;  // 294277-01-01
constexpr int64_t kFirstTimestamp = kFirstDate * kMicrosecondsPerDay;
constexpr int64_t kEndOfTimestamps = kEndOfTimestampDays * kMicrosecondsPerDay;

PORTABLE bool is_finite_date(int64_t date) { return date != INT32_MIN && date != INT32_MAX; }
PORTABLE bool is_finite_timestamp(int64_t time) { return time != INT64_MIN && time != INT64_MAX; }

PORTABLE int64_t floor_divide(int64_t a, int64_t positive) { return a / positive - (a % positive < 0 ? 1 : 0); }
PORTABLE int64_t floor_modulo(int64_t a, int64_t positive) { return a - floor_divide(a, positive) * positive; }

// For comparing with timestamps: a date beyond them all comes after every finite one.
PORTABLE int64_t date_among_timestamps(int64_t date) {
    if (!is_finite_date(date)) return date < 0 ? INT64_MIN : INT64_MAX;
    return lesser(date, kEndOfTimestampDays) * kMicrosecondsPerDay;
}

// A zone's offsets from UTC over the span of time that the backend listed. Followed by its periods.
struct Zone {
    // All in microseconds.
    struct Period {
        int64_t start;
        int64_t offset;  // local time minus UTC
    };

    int64_t end;
    int64_t period_count;

    [[nodiscard]] PORTABLE const Period* periods() const { return at_offset<Period>(this, sizeof(Zone)); }
    [[nodiscard]] PORTABLE bool covers(int64_t instant) const { return instant >= periods()[0].start && instant < end; }
    [[nodiscard]] PORTABLE int64_t period_at(int64_t instant) const {
        return last_at_most(static_cast<uint32_t>(period_count),
                            [&](uint32_t i) { return periods()[i].start <= instant; });
    }
};

// A local time that a change skips is read with the offset before it, and one that it repeats with the offset
// after it. Like PostgreSQL, this considers only the first change later than a day before.
PORTABLE Maybe<int64_t> local_to_instant(int64_t local, Table<Zone> table) {
    if (!is_finite_timestamp(local)) return local;
    const Zone& zone = *table.data;
    if (!zone.covers(local - kMicrosecondsPerDay) || !zone.covers(local + kMicrosecondsPerDay)) return undecided;
    const int64_t index = zone.period_at(local - kMicrosecondsPerDay);
    const int64_t before = local - zone.periods()[index].offset;
    if (index + 1 == zone.period_count) return before;
    const Zone::Period next = zone.periods()[index + 1];
    const int64_t after = local - next.offset;
    if (before < next.start && after < next.start) return before;
    if (before >= next.start && after >= next.start) return after;
    return greater(before, after);
}

PORTABLE Maybe<int64_t> date_to_instant(int64_t date, Table<Zone> zone) {
    return local_to_instant(date_among_timestamps(date), zone);
}

}  // namespace pg_gpu
