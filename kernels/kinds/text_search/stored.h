// A tsvector and a tsquery, read where they lie. Every offset is checked.
#pragma once

#include "kernels/values/keys.h"

namespace pg_gpu {

// A count, an entry for each lexeme in bytewise order, and then each lexeme with its positions if it has any.
class Lexemes {
public:
    PORTABLE explicit Lexemes(Bytes bytes)
        : bytes_(bytes), count_(bytes.size < 4 ? UINT32_MAX : half_word_at(bytes.data)) {}

    [[nodiscard]] PORTABLE bool is_sound() const { return 4 + uint64_t{4} * count_ <= bytes_.size; }
    [[nodiscard]] PORTABLE uint32_t count() const { return count_; }

    [[nodiscard]] PORTABLE Maybe<Bytes> word(uint32_t index) const {
        const uint32_t own = entry(index);
        return words(own >> 12, (own >> 1) & 0x7FF);
    }

    // The index of the first lexeme that does not come before the text, or the count.
    [[nodiscard]] PORTABLE Maybe<uint32_t> first_not_below(Bytes text) const {
        const int64_t rank = bytes_rank(text);
        uint32_t first = 0;
        for (uint32_t end = count_; first < end;) {
            const uint32_t middle = (first + end) / 2;
            const Maybe<Bytes> found = word(middle);
            if (!found.is_present()) return undecided;
            const int64_t own = bytes_rank(found.value);
            if (own == rank && text.size > 8 ? bytes_order(found.value, text) < 0 : own < rank) {
                first = middle + 1;
            } else {
                end = middle;
            }
        }
        return first;
    }

    // Two bytes each, with the weight in the top two bits. NULL if the lexeme has been stripped of them.
    [[nodiscard]] PORTABLE Maybe<Bytes> positions(uint32_t index) const {
        const uint32_t own = entry(index);
        if ((own & 1) == 0) return null;
        const uint32_t start = align_up((own >> 12) + ((own >> 1) & 0x7FF), 2U);
        const Maybe<Bytes> header = words(start, 2);
        const uint32_t count = header.is_present() ? number_at(header.value, 0) : 0;
        return count == 0 ? undecided : words(start + 2, 2 * count);
    }

    PORTABLE static uint32_t number_at(Bytes numbers, uint32_t index) {
        return numbers.data[size_t{2} * index] | numbers.data[size_t{2} * index + 1] << 8;
    }

private:
    [[nodiscard]] PORTABLE uint32_t entry(uint32_t index) const {
        return half_word_at(bytes_.data + 4 + size_t{4} * index);
    }

    [[nodiscard]] PORTABLE Maybe<Bytes> words(uint32_t offset, uint32_t size) const {
        const uint32_t start = 4 + 4 * count_ + offset;
        if (start + size > bytes_.size) return undecided;
        return bytes_.slice(start, start + size);
    }

    Bytes bytes_;
    uint32_t count_;
};

// A count, twelve bytes for each item, and the words. An operator is followed by its right operand and then its left.
class SearchItems {
public:
    enum Kind : uint8_t { kWord, kNot, kAnd, kOr, kPhrase, kDamaged };

    struct Item {
        Kind kind;
        uint32_t distance;  // of a phrase
        uint32_t left;      // the index of an operator's first operand
    };

    struct Word {
        Bytes text;       // empty if it is damaged
        uint8_t weights;  // a bit for each that it accepts
        bool is_prefix;
    };

    PORTABLE explicit SearchItems(Bytes bytes)
        : bytes_(bytes), count_(bytes.size < 4 ? UINT32_MAX : half_word_at(bytes.data)) {}

    [[nodiscard]] PORTABLE bool is_sound() const { return 4 + uint64_t{kItemBytes} * count_ <= bytes_.size; }
    [[nodiscard]] PORTABLE uint32_t count() const { return count_; }

    [[nodiscard]] PORTABLE Item item(uint32_t index) const {
        if (index >= count_) return {kDamaged, 0, 0};
        const uint32_t head = field(index, 0);
        if ((head & 0xFF) == 1) return {kWord, 0, 0};
        const uint32_t kind = (head >> 8) & 0xFF;
        const uint32_t step = kind == kNot ? 1 : field(index, 1);
        const uint32_t distance = kind == kPhrase ? head >> 16 : 0;
        if ((head & 0xFF) != 2 || kind < kNot || kind > kPhrase || step == 0 || step >= count_ || distance > INT16_MAX)
            return {kDamaged, 0, 0};
        return {static_cast<Kind>(kind), distance, index + step};
    }

    [[nodiscard]] PORTABLE Word word(uint32_t index) const {
        const uint32_t head = field(index, 0);
        const uint32_t start = 4 + kItemBytes * count_ + (field(index, 2) >> 12);
        const uint32_t end = start + (field(index, 2) & 0xFFF);
        const auto weights = static_cast<uint8_t>(head >> 8);
        return {end <= bytes_.size ? bytes_.slice(start, end) : Bytes{}, weights == 0 ? uint8_t{0xF} : weights,
                ((head >> 16) & 0xFF) != 0};
    }

private:
    static constexpr uint32_t kItemBytes = 12;

    [[nodiscard]] PORTABLE uint32_t field(uint32_t index, uint32_t number) const {
        return half_word_at(bytes_.data + 4 + size_t{kItemBytes} * index + size_t{4} * number);
    }

    Bytes bytes_;
    uint32_t count_;
};

}  // namespace pg_gpu
