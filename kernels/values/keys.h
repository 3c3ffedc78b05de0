// The keys of joins, groups and sorts. The compiler first brings a key to a form in which SQL's equality is equality of
// bits, so these primitives know nothing of types.
//
// All of a row's keys become one integer, its *code*. If the keys are small enough, the code is exact. Otherwise it is
// a fingerprint, and rows that have the same one are compared again with `same_key`.
#pragma once

#include "kernels/values/bytes.h"
#include "kernels/values/decimal.h"
#include "kernels/values/identifiers.h"

namespace pg_gpu {

// Which parts of a Value a key uses.
enum class KeyForm : uint8_t {
    kInteger,
    kDecimal,
    kPair,
    kBytes,
};

// The values that one of several exact keys can have.
struct KeyRange {
    int64_t first;
    uint64_t span;
    bool has_null;  // as one more value; otherwise NULL matches nothing

    [[nodiscard]] PORTABLE uint64_t values() const { return span + (has_null ? 1 : 0); }
};

// Appends a key to a code, as its last digit. A key outside the range has no code.
PORTABLE Maybe<int64_t> append_key(int64_t code, Value key, Table<KeyRange> table) {
    const KeyRange range = *table.data;
    if (key.is_undecided()) return undecided;
    const uint64_t digit = key.is_null() ? range.span : wrapping_subtract(key.low, range.first);
    if (key.is_null() ? !range.has_null : digit >= range.span) return null;
    return static_cast<int64_t>(code * range.values() + digit);
}

// Of a string of at most kMaxShortKeyBytes. It is below two to the power of one more than the string's bits.
constexpr uint32_t kMaxShortKeyBytes = 7;
PORTABLE int64_t short_bytes_code(Bytes text) {
    return static_cast<int64_t>((text.size == 0 ? 0 : word_at(text, 0)) | uint64_t{1} << (8 * text.size));
}

// Both of those in one instruction.
PORTABLE Maybe<int64_t> append_short_key(int64_t code, Value key, Table<KeyRange> table) {
    return append_key(code, key.is_present() ? pack(short_bytes_code(unpack<Bytes>(key))) : key, table);
}

// The immediate of the two primitives below is a KeyForm, and this bit if NULL equals NULL.
constexpr int64_t kNullIsKey = 0x100;

PORTABLE Maybe<int64_t> mix_key(int64_t fingerprint, Value key, Immediate how) {
    if (key.is_undecided()) return undecided;
    if (key.is_null() && (how.value & kNullIsKey) == 0) return null;
    const auto form = static_cast<KeyForm>(how.value);
    // Each field is mixed in apart, or 24 and 2.5 would always collide.
    uint64_t hash = mix_hash(fingerprint, key.is_null()               ? UINT64_MAX
                                          : form == KeyForm::kInteger ? 0
                                          : form == KeyForm::kBytes   ? key.high
                                                                      : key.tag);
    if (key.is_null()) return static_cast<int64_t>(mix_hash(hash, 0));
    if (form == KeyForm::kBytes) {
        const Bytes text = unpack<Bytes>(key);
        for (uint32_t i = 0; i < text.size; i += 8) hash = mix_hash(hash, word_at(text, i));
    } else {
        hash = mix_hash(hash, key.low);
        if (form != KeyForm::kInteger) hash = mix_hash(hash, key.high);
    }
    return static_cast<int64_t>(mix_hash(hash, 0));
}

PORTABLE Maybe<bool> same_key(Value a, Value b, Immediate how) {
    if (a.is_undecided() || b.is_undecided()) return undecided;
    if (a.is_null() || b.is_null()) return a.is_null() && b.is_null() && (how.value & kNullIsKey) != 0;
    const auto form = static_cast<KeyForm>(how.value);
    if (form == KeyForm::kBytes) return same_bytes(unpack<Bytes>(a), unpack<Bytes>(b));
    return a.low == b.low && (form == KeyForm::kInteger || (a.high == b.high && a.tag == b.tag));
}

// Of two values that are present. Here a decimal may have any scale, and a pair is a uuid.
PORTABLE int key_order(Value a, Value b, KeyForm form) {
    switch (form) {
    case KeyForm::kInteger: return three_way(a.low, b.low);
    case KeyForm::kDecimal: return decimal_order(unpack<Decimal>(a), unpack<Decimal>(b));
    case KeyForm::kPair: return uuid_order(unpack<Uuid>(a), unpack<Uuid>(b));
    default: return bytes_order(unpack<Bytes>(a), unpack<Bytes>(b));
    }
}

// Where an integer key goes in a word that a radix sort orders.
struct BitField {
    int64_t origin;  // the value that comes first
    uint32_t shift;
    bool is_descending;
};

// NULL leaves its field zero. Another field says whether the key is NULL.
PORTABLE Maybe<int64_t> place_key(int64_t word, Value key, Table<BitField> table) {
    if (!key.is_present()) return key.is_null() ? Maybe<int64_t>(word) : undecided;
    const BitField field = *table.data;
    const uint64_t distance =
        field.is_descending ? wrapping_subtract(field.origin, key.low) : wrapping_subtract(key.low, field.origin);
    return static_cast<int64_t>(word | distance << field.shift);
}

PORTABLE Decimal with_scale(int64_t units, Immediate scale) { return {units, 0, static_cast<uint8_t>(scale.value)}; }

// Eight bytes, of which the first is lowest, as a number that sorts as they do.
PORTABLE int64_t rank_of_word(uint64_t word) {
    uint64_t rank = 0;
    for (uint32_t i = 0; i < 8; ++i) rank = rank << 8 | static_cast<uint8_t>(word >> (8 * i));
    return static_cast<int64_t>(rank ^ (uint64_t{1} << 63));
}
PORTABLE int64_t bytes_rank(Bytes text) { return rank_of_word(text.size == 0 ? 0 : word_at(text, 0)); }
PORTABLE int64_t uuid_rank(Uuid a) { return rank_of_word(a.first); }

// An integer whose order never contradicts the number's: its ten-thousandths, cut off and kept within 64 bits.
PORTABLE int64_t decimal_rank(Decimal a) {
    constexpr int kScale = 4;
    if (a.is_special()) return a.sign() < 0 ? INT64_MIN : INT64_MAX;
    int128_t units = a.units();
    if (a.scale > kScale + kMaxDecimalDigits) return 0;
    if (a.scale > kScale) units /= static_cast<int128_t>(power_of_ten(a.scale - kScale));
    const auto clamp = [](int128_t value) { return greater<int128_t>(lesser<int128_t>(value, INT64_MAX), INT64_MIN); };
    if (a.scale < kScale) units = clamp(units) * small_power_of_ten(kScale - a.scale);
    return static_cast<int64_t>(clamp(units));
}

}  // namespace pg_gpu
