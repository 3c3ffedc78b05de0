// PostgreSQL's stored form of a numeric, after the varlena header, to and from a Decimal.
//
// A 16-bit header holds the sign, the display scale and (in the short form) the weight of the first digit; the
// long form has the weight next. Digits are 16 bits each, in base 10000, with no leading or trailing zero.
#pragma once

#include <type_traits>

#include "kernels/values/decimal.h"

namespace pg_gpu {

constexpr uint32_t kMaxStoredDecimalBytes = 2 + 2 * 11;

// Of at least two stored bytes. All but a special value, which the word itself names, have a sign, scale and weight.
struct NumericHeader {
    uint16_t word;

    PORTABLE explicit NumericHeader(Bytes stored) : word(read_unaligned<uint16_t>(stored.data)) {}

    [[nodiscard]] PORTABLE bool is_special() const { return word >> 14 == 3; }
    [[nodiscard]] PORTABLE bool is_short() const { return word >> 14 == 2; }
    [[nodiscard]] PORTABLE uint32_t size() const { return is_short() || is_special() ? 2 : 4; }
    [[nodiscard]] PORTABLE bool is_negative() const { return is_short() ? (word & 0x2000) != 0 : word >> 14 == 1; }
    [[nodiscard]] PORTABLE int scale() const { return is_short() ? (word >> 7) & 0x3F : word & 0x3FFF; }
    [[nodiscard]] PORTABLE int weight(Bytes stored) const {
        return is_short() ? (word & 0x3F) - (word & 0x40) : read_unaligned<int16_t>(stored.data + 2);
    }
};

PORTABLE Maybe<Decimal> read_numeric(Bytes stored) {
    if (stored.size < 2) return undecided;
    const NumericHeader header(stored);
    if (header.is_special()) {
        return (header.word & 0x1000) == 0 ? Decimal::special(kNan)
                                           : Decimal::infinite((header.word & 0x2000) != 0 ? -1 : 1);
    }
    const uint32_t start = header.size();
    if (stored.size < start) return undecided;
    const bool negative = header.is_negative();
    const int scale = header.scale();
    const int weight = header.weight(stored);
    const int count = static_cast<int>((stored.size - start) / 2);
    if (scale > kMaxScale || count > 11) return undecided;
    if (count == 0) return Decimal::of(0, scale);

    // The last digit counts units of 10^place. If that is negative, the digit ends in zeros that are not shown.
    const int place = 4 * (weight - count + 1) + scale;
    if (place <= -4) return undecided;
    uint128_t size = 0;
    for (int i = 0; i < count; ++i) {
        uint32_t digit = read_unaligned<uint16_t>(stored.data + start + 2 * static_cast<size_t>(i));
        uint32_t base = 10000;
        if (i == count - 1 && place < 0) {
            const auto hidden = static_cast<uint32_t>(small_power_of_ten(-place));
            if (digit % hidden != 0) return undecided;
            digit /= hidden;
            base /= hidden;
        }
        if (i >= 9 && size >= power_of_ten(kMaxDecimalDigits) / base) return undecided;
        size = size * base + digit;
    }
    if (place <= 0) return Decimal::of(with_sign(size, negative), scale);
    return decimal_from(units_at(Decimal::of(with_sign(size, negative), 0), place), scale);
}

// Writes the form that PostgreSQL itself would store, and returns its size. `Word` must hold the magnitude.
template <class Word>
PORTABLE uint32_t write_finite_numeric(Word size, bool negative, int scale, uint8_t* out) {
    uint16_t digits[11];  // least significant first
    int count = 0;
    // Each call divides by a constant, which is several times as fast.
    const auto take_partial_digit = [&](auto unit) {
        digits[count++] = static_cast<uint16_t>(size % unit.value * (10000 / unit.value));
        size /= unit.value;
    };
    if (scale % 4 == 1) take_partial_digit(std::integral_constant<uint32_t, 10>{});
    if (scale % 4 == 2) take_partial_digit(std::integral_constant<uint32_t, 100>{});
    if (scale % 4 == 3) take_partial_digit(std::integral_constant<uint32_t, 1000>{});
    for (; size != 0; size /= 10000) digits[count++] = static_cast<uint16_t>(size % 10000);
    int last = 0;
    while (last < count && digits[last] == 0) ++last;
    const int weight = last == count ? 0 : count - 1 - divide_up(scale, 4);

    const auto header = static_cast<uint16_t>(0x8000 | (negative ? 0x2000 : 0) | scale << 7 | (weight & 0x7F));
    memcpy(out, &header, 2);
    uint32_t written = 2;
    for (int i = count - 1; i >= last; --i, written += 2) memcpy(out + written, &digits[i], 2);
    return written;
}

PORTABLE uint32_t write_numeric(Decimal a, uint8_t* out) {
    if (a.is_special()) {
        const uint16_t header = a.is_nan() ? 0xC000 : a.scale == kPlusInfinity ? 0xD000 : 0xF000;
        memcpy(out, &header, 2);
        return 2;
    }
    const uint128_t size = magnitude(a.units());
    if (a.high == 0) return write_finite_numeric(static_cast<uint64_t>(size), a.low < 0, a.scale, out);
    return write_finite_numeric(size, a.sign() < 0, a.scale, out);
}

}  // namespace pg_gpu
