// Dates and times to and from text. Only the years 1 to 9999 are decided.
#pragma once

#include "kernels/values/bytes.h"
#include "kernels/values/calendar.h"
#include "kernels/values/scratch.h"

namespace pg_gpu {

// A pattern of to_char, as the backend has parsed it. Followed by its items.
struct TimeFormat {
    enum Part : uint8_t {
        kLiteral,
        kField,
        kShortYear,
        kClockHour,
        kWeekOfYear,
        kWeekOfMonth,
        kDayFromSunday,
        kMilliseconds,
        kMicroseconds,
        // These are words.
        kMonthName,
        kDayName,
        kHalfOfDay,
    };
    enum Letters : uint8_t { kCapitalized, kUpper, kLower };

    struct Item {
        Part part;
        uint8_t detail;  // a literal's byte, a Field, or a word's Letters
        uint8_t width;   // to which a number is padded, or a word is cut
        bool is_padded;
    };

    uint32_t count;
    uint32_t most_bytes;
};

PORTABLE int64_t number_for(TimeFormat::Item item, int64_t local) {
    const int64_t date = local_to_date(local);
    const int64_t time = floor_modulo(local, kMicrosecondsPerDay);
    const auto field = static_cast<Field>(item.detail);
    switch (item.part) {
    case TimeFormat::kShortYear: return calendar_field(date, Field::kYear) % 100;
    case TimeFormat::kClockHour: return (time_field(time, Field::kHour).low + 11) % 12 + 1;
    case TimeFormat::kWeekOfYear: return (calendar_field(date, Field::kDayOfYear) + 6) / 7;
    case TimeFormat::kWeekOfMonth: return (calendar_field(date, Field::kDay) + 6) / 7;
    case TimeFormat::kDayFromSunday: return calendar_field(date, Field::kDayOfWeek) + 1;
    case TimeFormat::kMilliseconds: return time % kMicrosecondsPerSecond / 1000;
    case TimeFormat::kMicroseconds: return time % kMicrosecondsPerSecond;
    default: break;
    }
    if (field == Field::kSecond) return time / kMicrosecondsPerSecond % 60;
    return field < Field::kDay ? time_field(time, field).low : calendar_field(date, field);
}

PORTABLE uint8_t* write_number(uint8_t* target, uint32_t number, uint32_t least_digits) {
    uint32_t digits = 1;
    for (uint32_t rest = number / 10; rest != 0; rest /= 10) ++digits;
    digits = greater(digits, least_digits);
    for (uint32_t i = digits; i-- > 0; number /= 10) target[i] = static_cast<uint8_t>('0' + number % 10);
    return target + digits;
}

PORTABLE uint8_t* write_word(uint8_t* target, TimeFormat::Item item, int64_t local) {
    static constexpr uint8_t kWords[][10] = {"january", "february", "march",     "april",    "may",      "june",
                                             "july",    "august",   "september", "october",  "november", "december",
                                             "monday",  "tuesday",  "wednesday", "thursday", "friday",   "saturday",
                                             "sunday",  "am",       "pm"};
    const int64_t date = local_to_date(local);
    const int64_t index = item.part == TimeFormat::kMonthName ? CivilDate::of(date).month - 1
                          : item.part == TimeFormat::kDayName
                              ? 12 + days_into_week(date)
                              : 19 + floor_modulo(local, kMicrosecondsPerDay) / (kMicrosecondsPerDay / 2);
    for (uint32_t i = 0; i < item.width; ++i) {
        const uint8_t letter = kWords[index][i];
        const bool is_upper = item.detail == TimeFormat::kUpper || (item.detail == TimeFormat::kCapitalized && i == 0);
        if (letter != 0 || item.is_padded) *target++ = letter == 0 ? ' ' : is_upper ? letter - 'a' + 'A' : letter;
    }
    return target;
}

OUTLINED Maybe<Bytes> format_local(int64_t local, Table<TimeFormat> format, Scratch scratch) {
    if (!is_finite_timestamp(local)) return null;
    // A week's year can be the next or the one before.
    const int64_t date = local_to_date(local);
    if (date < CivilDate{1, 1, 8}.date() || date > CivilDate{9999, 12, 24}.date()) return undecided;
    uint8_t* const start = scratch.allocate(format.data->most_bytes);
    if (start == nullptr) return undecided;
    uint8_t* next = start;
    const auto* items = at_offset<TimeFormat::Item>(format.data, sizeof(TimeFormat));
    NO_UNROLL
    for (uint32_t i = 0; i < format.data->count; ++i) {
        const TimeFormat::Item item = items[i];
        if (item.part == TimeFormat::kLiteral) {
            *next++ = item.detail;
        } else if (item.part >= TimeFormat::kMonthName) {
            next = write_word(next, item, local);
        } else {
            next = write_number(next, static_cast<uint32_t>(number_for(item, local)), item.is_padded ? item.width : 1);
        }
    }
    return Bytes{start, static_cast<uint32_t>(next - start)};
}

// In the ISO style.
OUTLINED Maybe<Bytes> date_to_text(int64_t date, Scratch scratch) {
    if (date < CivilDate{1, 1, 1}.date() || date > CivilDate{9999, 12, 31}.date()) return undecided;
    uint8_t* text = scratch.allocate(10);
    if (text == nullptr) return undecided;
    const CivilDate civil = CivilDate::of(date);
    *write_number(text, civil.year, 4) = '-';
    *write_number(text + 5, civil.month, 2) = '-';
    write_number(text + 8, civil.day, 2);
    return Bytes{text, 10};
}

// Only YYYY-MM-DD, which means the same in every DateStyle.
OUTLINED Maybe<int64_t> text_to_date(Bytes text) {
    if (text.size != 10 || text.data[4] != '-' || text.data[7] != '-') return undecided;
    int32_t digits = 0;
    for (uint32_t i = 0; i < text.size; ++i) {
        if (i == 4 || i == 7) continue;
        if (text.data[i] < '0' || text.data[i] > '9') return undecided;
        digits = 10 * digits + text.data[i] - '0';
    }
    const CivilDate given{digits / 10000, digits / 100 % 100, digits % 100};
    if (given.year == 0 || given.month < 1 || given.month > 12) return undecided;
    if (CivilDate::of(given.date()).day != given.day) return undecided;
    return given.date();
}

}  // namespace pg_gpu
