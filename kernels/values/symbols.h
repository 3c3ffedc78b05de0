// Compressed strings. Each is a series of one-byte *codes*, and can be expanded alone.
//
// A code from kFirstSymbol on stands for one of its segment's *symbols*: two to eight bytes, of which the first is
// lowest and none is zero. One below kHalfBytes stands for four bits, and the rest for themselves. So a byte that has
// no code of its own takes two, and a code's meaning never depends on the one before.
#pragma once

#include "kernels/values/bytes.h"

namespace pg_gpu {

constexpr uint32_t kHalfBytes = 16;
constexpr uint32_t kFirstSymbol = 128;
constexpr uint32_t kCodes = 256;
constexpr uint32_t kSymbols = kCodes - kFirstSymbol;

// What each code stands for.
struct Symbols {
    uint64_t values[kCodes];
    uint8_t bits[kCodes];

    // `chosen` has kSymbols of them.
    PORTABLE void define(uint32_t code, const uint64_t* chosen) {
        values[code] = code < kFirstSymbol ? code : chosen[code - kFirstSymbol];
        bits[code] = code < kHalfBytes ? 4 : align_up(bit_length(values[code] | 1), 8);
    }
};

// A column of a segment is compressed only if no string is longer, since each row of a batch needs room for one.
constexpr uint32_t kMaxCompressedBytes = 256;

// Writes a string in whole words, after a header of fewer than eight bytes. `codes` has their address, and the size of
// the string that they stand for. Up to three more codes are read, and may show in the rest of the last word.
//
// A warp's lanes fill their words at different codes, so it has no branch that only some of them would take.
PORTABLE void expand(Bytes codes, const Symbols& symbols, uint64_t* target, uint64_t header = 0,
                     uint32_t header_bytes = 0) {
    constexpr uint32_t kDepth = 4;  // loads of symbols in flight
    uint64_t pending = header;
    uint32_t position = 8 * header_bytes;
    const uint32_t end = position + 8 * codes.size;
    const uint32_t room = align_up(end, 64U);
    NO_UNROLL
    for (; position < end; codes.data += kDepth) {
        const uint32_t word = half_word_at(codes.data);
        uint64_t values[kDepth];
        uint32_t bits[kDepth];
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            const auto code = static_cast<uint8_t>(word >> (8 * k));
            values[k] = symbols.values[code];
            bits[k] = symbols.bits[code];
        }
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            const uint32_t held = position % 64;
            const bool is_full = held + bits[k] >= 64;
            pending |= values[k] << held;
            if (is_full && position < room) target[position / 64] = pending;
            pending = is_full ? values[k] >> 1 >> (63 - held) : pending;
            position += bits[k];
        }
    }
    if (position < room) target[position / 64] = pending;
}

// Where the interpreter puts a batch's strings of compressed columns: each such column has a slot for each row.
struct ExpandedStrings {
    uint64_t columns;  // a bit for each
    uint32_t longest;

    // An odd number of words keeps the lanes in different banks of shared memory.
    [[nodiscard]] PORTABLE uint32_t slot_words() const { return divide_up(longest, 8U) | 1; }
    [[nodiscard]] PORTABLE uint32_t bytes(uint32_t batch_rows) const {
        return count_bits(columns) * batch_rows * slot_words() * 8;
    }
    [[nodiscard]] PORTABLE uint32_t first_word(uint32_t column, uint32_t batch_rows) const {
        return count_bits(columns & ((uint64_t{1} << column) - 1)) * batch_rows * slot_words();
    }

    // `size` is that of the column's longest compressed string, or 0 if it has none.
    void add(uint32_t column, uint32_t size) {
        columns |= static_cast<uint64_t>(size != 0) << column;
        longest = greater(longest, size);
    }
};

}  // namespace pg_gpu
