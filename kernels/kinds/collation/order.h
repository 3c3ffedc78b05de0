// The order of strings under a linguistic collation, as far as their letters decide it.
//
// A CaseMap gives each character its place in the alphabet, whatever its case and accent, or drops it
// (src/compiler/kinds/collation/alphabet.h). Strings that differ only in those are left to the host.
#pragma once

#include "kernels/values/ranks.h"
#include "kernels/values/text.h"

namespace pg_gpu {

class Letters {
public:
    static constexpr uint32_t kEnd = 0;
    // A character that is unsure may be a mark that makes another letter of so many before it.
    static constexpr uint32_t kReach = 2;

    PORTABLE Letters(Bytes text, const CaseMap& places) : text_(text), places_(places) {}

    // A place, kEnd or CaseMap::kUnsure.
    PORTABLE uint32_t next() {
        uint32_t place = CaseMap::kDropped;
        while (place == CaseMap::kDropped) place = take();
        return place;
    }

    // Whether what follows leaves the places so far as they are. It is the last call.
    PORTABLE bool are_settled() {
        for (uint32_t i = 0; i < kReach; ++i) {
            if (take() == CaseMap::kUnsure) return false;
        }
        return true;
    }

private:
    PORTABLE uint32_t take() {
        return position_ < text_.size ? places_[take_character(text_, position_, {places_.encoding})] : kEnd;
    }

    Bytes text_;
    const CaseMap& places_;
    uint32_t position_ = 0;
};

PORTABLE Maybe<bool> compare_alphabetically(Bytes a, Bytes b, int64_t relations, Table<CaseMap> places) {
    Letters left(a, *places.data);
    Letters right(b, *places.data);
    for (;;) {
        const uint32_t x = left.next();
        const uint32_t y = right.next();
        if (greater(x, y) == CaseMap::kUnsure || greater(x, y) == Letters::kEnd) break;
        if (x == y) continue;
        if (left.are_settled() && right.are_settled()) return holds(three_way(x, y), {relations});
        break;
    }
    if (same_bytes(a, b)) return holds(0, {relations});
    return undecided;
}

// By the first eight letters, or those of them that are sure.
PORTABLE Ranks alphabetical_ranks(Bytes text, Table<CaseMap> places) {
    constexpr uint64_t kSign = uint64_t{1} << 63;
    Letters letters(text, *places.data);
    uint64_t word = 0;
    uint32_t count = 0;
    for (uint32_t place = 0; count < 8 && (place = letters.next()) != CaseMap::kUnsure; ++count)
        word |= uint64_t{place} << (56 - 8 * count);
    const uint32_t sure = count == 8 && letters.are_settled() ? 8 : count - lesser(count, Letters::kReach);
    const uint64_t open = sure == 8 ? 0 : UINT64_MAX >> (8 * sure);
    return {static_cast<int64_t>((word | open) ^ kSign), static_cast<int64_t>((word & ~open) ^ kSign)};
}

}  // namespace pg_gpu
