// Compressed strings. Each is a series of one-byte *codes*, and can be expanded alone.
//
// A code below 128 stands for itself, and kEscape for the byte that follows it. Each other code stands for one of its
// segment's *symbols*: two to eight bytes, of which the first is lowest and none is zero.
#pragma once

#include "kernels/values/bytes.h"

namespace pg_gpu {

constexpr uint32_t kFirstSymbol = 128;
constexpr uint32_t kEscape = 255;
constexpr uint32_t kSymbols = kEscape - kFirstSymbol;  // a table of them has room for one more, which is never used

// A column of a segment is compressed only if no string is longer, since each row of a batch needs room for one.
constexpr uint32_t kMaxCompressedBytes = 256;

// Writes a string a word at a time.
class WordWriter {
public:
    PORTABLE explicit WordWriter(uint64_t* target) : target_(target) {}

    // The bytes above `size` are zero.
    PORTABLE void add(uint64_t bytes, uint32_t size) {
        pending_ |= bytes << (8 * held_);
        if (held_ + size >= 8) {
            *target_++ = pending_;
            pending_ = bytes >> 8 >> (56 - 8 * held_);
        }
        held_ = (held_ + size) % 8;
    }
    PORTABLE void finish() const {
        if (held_ != 0) *target_ = pending_;
    }

private:
    uint64_t* target_;
    uint64_t pending_ = 0;
    uint32_t held_ = 0;
};

// `codes` has their address, and the size of the string that they stand for. Up to three more codes are read.
PORTABLE void expand(Bytes codes, const uint64_t* symbols, WordWriter writer) {
    constexpr uint32_t kDepth = 4;  // loads of symbols in flight
    bool is_escaped = false;
    NO_UNROLL
    for (uint32_t done = 0; done < codes.size; codes.data += kDepth) {
        const uint32_t word = half_word_at(codes.data);
        uint64_t found[kDepth];
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) found[k] = symbols[(word >> (8 * k)) % kFirstSymbol];
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            const auto code = static_cast<uint8_t>(word >> (8 * k));
            const uint64_t bytes = code < kFirstSymbol || is_escaped ? code : found[k];
            is_escaped = code == kEscape && !is_escaped;
            if (is_escaped || done >= codes.size) continue;
            const uint32_t size = (bit_length(bytes | 1) + 7) / 8;
            writer.add(bytes, size);
            done += size;
        }
    }
    writer.finish();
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
