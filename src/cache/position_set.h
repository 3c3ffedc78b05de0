// Some of a cached table's columns, by their positions in its segments.
#pragma once

#include "src/server.h"

extern "C" {
#include "access/htup_details.h"
}

namespace pg_gpu {

// A scan tests one for each segment, so the time goes with the words in use and not with the widest table's.
class PositionSet {
public:
    void add(uint32_t position) {
        words_[position / 64] |= uint64_t{1} << position % 64;
        word_count_ = std::max(word_count_, position / 64 + 1);
    }
    void remove(uint32_t position) { words_[position / 64] &= ~(uint64_t{1} << position % 64); }

    [[nodiscard]] bool has(uint32_t position) const { return ((words_[position / 64] >> position % 64) & 1) != 0; }
    [[nodiscard]] bool covers(const PositionSet& other) const {
        for (uint32_t i = 0; i < other.word_count_; ++i) {
            if ((other.words_[i] & ~words_[i]) != 0) return false;
        }
        return true;
    }

    // In ascending order.
    template <class Visit>
    void for_each(Visit visit) const {
        for (uint32_t i = 0; i < word_count_; ++i) {
            for (uint64_t rest = words_[i]; rest != 0; rest &= rest - 1) visit(i * 64 + std::countr_zero(rest));
        }
    }

private:
    uint32_t word_count_ = 0;
    std::array<uint64_t, (MaxHeapAttributeNumber + 63) / 64> words_{};
};

}  // namespace pg_gpu
