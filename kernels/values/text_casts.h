// Numbers and booleans to and from text. Only plain spellings are read; any other is undecided.
#pragma once

#include "kernels/values/bytes.h"
#include "kernels/values/decimal_casts.h"
#include "kernels/values/scratch.h"

namespace pg_gpu {

// Writes backwards from `end`, and returns where the text starts.
template <class Word>
PORTABLE uint8_t* write_digits(Word size, int scale, uint8_t* end) {
    for (int written = 0; size != 0 || written <= scale; ++written, size /= 10) {
        if (written == scale && scale > 0) *--end = '.';
        *--end = static_cast<uint8_t>('0' + size % 10);
    }
    return end;
}

OUTLINED Maybe<Bytes> decimal_to_text(Decimal a, Scratch scratch) {
    const uint32_t room = greater(a.high == 0 ? 19 : 39, a.scale + 1) + 2;
    uint8_t* memory = a.is_special() ? nullptr : scratch.allocate(room);
    if (memory == nullptr) return undecided;
    const uint128_t size = magnitude(a.units());
    uint8_t* start = a.high == 0 ? write_digits(static_cast<uint64_t>(size), a.scale, memory + room)
                                 : write_digits(size, a.scale, memory + room);
    if (a.sign() < 0) *--start = '-';
    return Bytes{start, static_cast<uint32_t>(memory + room - start)};
}

PORTABLE Maybe<Bytes> integer_to_text(int64_t a, Scratch scratch) {
    return decimal_to_text(integer_to_decimal(a), scratch);
}

PORTABLE Bytes bool_to_text(bool truth) {
    static constexpr uint8_t kWords[16] = "truefalse";
    return truth ? Bytes{kWords, 4} : Bytes{kWords + 4, 5};
}

// An optional sign, and digits with at most one point among them if `allows_point`, between spaces.
OUTLINED Maybe<Decimal> parse_decimal(Bytes text, bool allows_point) {
    text = strip_padding(text);
    uint32_t position = 0;
    while (position < text.size && text.data[position] == ' ') ++position;
    const bool negative = position < text.size && text.data[position] == '-';
    if (negative || (position < text.size && text.data[position] == '+')) ++position;
    uint128_t size = 0;
    int digits = 0;
    int before_point = -1;
    for (; position < text.size; ++position) {
        const uint32_t digit = text.data[position] - uint32_t{'0'};
        if (text.data[position] == '.' && allows_point && before_point < 0) {
            before_point = digits;
        } else if (digit > 9 || ++digits > kMaxDecimalDigits) {
            return undecided;
        } else {
            size = size * 10 + digit;
        }
    }
    if (digits == 0) return undecided;
    return Decimal::of(with_sign(size, negative), before_point < 0 ? 0 : digits - before_point);
}

PORTABLE Maybe<Decimal> text_to_decimal(Bytes text) { return parse_decimal(text, true); }

template <class Width>
PORTABLE Maybe<int64_t> text_to_integer(Bytes text) {
    const Maybe<Decimal> number = parse_decimal(text, false);
    if (!number.is_present()) return undecided;
    return decimal_to_integer<Width>(number.value);
}

template <class Width>
PORTABLE Maybe<double> text_to_float(Bytes text) {
    const Maybe<Decimal> number = parse_decimal(text, true);
    if (!number.is_present()) return undecided;
    if (number.value.sign() == 0 && (text.data[0] == '-' || text.data[0] == ' ')) return undecided;  // perhaps -0
    return decimal_to_float<Width>(number.value);
}

PORTABLE Maybe<bool> text_to_bool(Bytes text) {
    const auto spells = [&](bool truth) {
        const Bytes word = bool_to_text(truth);
        return same_bytes(text, word) || same_bytes(text, word.slice(0, 1)) ||
               (text.size == 1 && text.data[0] - '0' == (truth ? 1 : 0));
    };
    if (spells(true)) return true;
    if (spells(false)) return false;
    return undecided;
}

}  // namespace pg_gpu
