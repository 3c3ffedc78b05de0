// pg_trgm's similarity of a text to a constant: the share of their distinct trigrams that both have.
//
// Each word is put in lower case, with two spaces before it and one after. A trigram of more than three bytes is
// known by three bytes of its checksum, so different ones can count as the same.
#pragma once

#include "kernels/values/text.h"

namespace pg_gpu {

constexpr uint32_t kMaxTrigramTextBytes = 8192;

// Followed by a hash table of the constant's trigrams, and then by a CaseMap that drops what is no part of a word.
struct TrigramSet {
    double threshold;  // for %
    uint32_t count;
    uint32_t slot_count;  // a power of two
    uint32_t checksums[256];

    [[nodiscard]] PORTABLE uint32_t* slots() { return at_offset<uint32_t>(this, sizeof(TrigramSet)); }
    [[nodiscard]] PORTABLE const uint32_t* slots() const { return at_offset<uint32_t>(this, sizeof(TrigramSet)); }
    [[nodiscard]] PORTABLE const CaseMap& letters() const { return *at_offset<CaseMap>(slots() + slot_count, 0); }

    // Never zero. A character is its bytes, first byte lowest.
    [[nodiscard]] PORTABLE uint32_t trigram(uint32_t a, uint32_t b, uint32_t c) const {
        constexpr uint32_t kMark = 1U << 24;
        if ((a | b | c) < 256) return kMark | a | b << 8 | c << 16;
        uint32_t sum = UINT32_MAX;
        const uint32_t characters[] = {a, b, c};
        for (uint32_t rest : characters) {
            for (; rest != 0; rest >>= 8) sum = checksums[((sum >> 24) ^ rest) & 0xFF] ^ (sum << 8);
        }
        return kMark | (~sum & (kMark - 1));
    }

    // Returns false if the text has a character that is unsure.
    template <class Visit>
    [[nodiscard]] PORTABLE bool for_each_in(Bytes text, Visit visit) const {
        const CaseMap& map = letters();
        uint32_t first = ' ';
        uint32_t second = ' ';
        for (uint32_t position = 0; position < text.size;) {
            const uint32_t begin = position;
            uint32_t letter = map[take_character(text, position, {map.encoding})];
            if (letter == CaseMap::kUnsure) return false;
            if (letter == CaseMap::kSame) letter = bytes_of_character(text, begin, position);
            const bool is_gap = letter == CaseMap::kDropped;
            if (is_gap && second == ' ') continue;
            visit(trigram(first, second, is_gap ? ' ' : letter));
            first = is_gap ? ' ' : second;
            second = is_gap ? ' ' : letter;
        }
        if (second != ' ') visit(trigram(first, second, ' '));
        return true;
    }
};

// The slot that has the trigram, or else the free one where it belongs. There must be a free one.
PORTABLE uint32_t slot_of_trigram(const uint32_t* slots, uint32_t slot_count, uint32_t trigram) {
    uint32_t slot = (trigram * 0x9E3779B1U >> 16) & (slot_count - 1);
    while (slots[slot] != 0 && slots[slot] != trigram) slot = (slot + 1) & (slot_count - 1);
    return slot;
}

// It may give any value below `floor` for a similarity that is below it.
PORTABLE Maybe<double> similarity_above(Bytes text, const TrigramSet& set, double floor) {
    constexpr uint32_t kMostSlots = 256;
    const auto is_wanted = [&](uint32_t trigram) {
        return set.slots()[slot_of_trigram(set.slots(), set.slot_count, trigram)] != 0;
    };
    const auto share = [](uint32_t part, uint32_t whole) {
        return static_cast<float>(part) / static_cast<float>(whole);
    };
    uint32_t all = 0;
    uint32_t hits = 0;
    if (text.size > kMaxTrigramTextBytes || !set.for_each_in(text, [&](uint32_t trigram) {
            ++all;
            hits += is_wanted(trigram) ? 1 : 0;
        }))
        return undecided;
    if (hits == 0) return 0.0;

    // A lane has room for few trigrams, so those of a long text are counted a part at a time.
    const uint32_t parts = divide_up(all, kMostSlots / 2);
    const uint32_t slot_count = lesser(2U << bit_length(uint64_t{all}), kMostSlots);
    uint32_t slots[kMostSlots];
    uint32_t distinct = 0;
    uint32_t common = 0;
    for (uint32_t part = 0; part < parts; ++part) {
        if (share(lesser(hits, set.count), greater(distinct, set.count)) < floor) return 0.0;
        for (uint32_t i = 0; i < slot_count; ++i) slots[i] = 0;
        const uint32_t most = distinct + slot_count - 1;
        const bool is_sure = set.for_each_in(text, [&](uint32_t trigram) {
            if ((trigram * 0x85EBCA6BU >> 16) * parts >> 16 != part || distinct == most) return;
            uint32_t& slot = slots[slot_of_trigram(slots, slot_count, trigram)];
            if (slot != 0) return;
            slot = trigram;
            ++distinct;
            common += is_wanted(trigram) ? 1 : 0;
        });
        if (!is_sure || (distinct == most && distinct < all)) return undecided;
    }
    return share(common, distinct + set.count - common);
}

PORTABLE Maybe<double> trigram_similarity(Bytes text, Table<TrigramSet> set, Effort /*effort*/ = {}) {
    return similarity_above(text, *set.data, 0);
}

PORTABLE Maybe<bool> is_similar(Bytes text, Table<TrigramSet> set, Effort /*effort*/ = {}) {
    const Maybe<double> similarity = similarity_above(text, *set.data, set.data->threshold);
    if (!similarity.is_present()) return undecided;
    return similarity.value >= set.data->threshold;
}

}  // namespace pg_gpu
