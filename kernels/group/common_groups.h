// Up to four groups among a batch's rows, whose values a warp combines before it updates their cells.
//
// One reduction serves all four, and leaves each quarter of the warp with the total of one. Every lane calls every
// function. It is only for warps of 32 lanes.
#pragma once

#include "kernels/base/warp.h"

namespace pg_gpu {

class CommonGroups {
public:
    static constexpr uint32_t kGroups = 4;
    static constexpr uint32_t kMostBatchRows = 128;  // so that a byte can count them

    // A set of a lane's own rows has this bit for each.
    PORTABLE static uint32_t bit_of(uint32_t row) { return 1U << (row / 32 * kGroups); }

    // Takes the groups of the first rows among the candidates.
    template <class CellOf>
    PORTABLE CommonGroups(uint32_t candidates, CellOf cell_of) {
        NO_UNROLL
        for (uint32_t group = 0; group < kGroups; ++group) {
            const uint32_t lanes = warp::ballot(candidates != 0);
            if (lanes == 0) break;
            const uint32_t cell =
                warp::read_lane(candidates != 0 ? cell_of(first_of(candidates)) : 0, lowest_bit(lanes));
            uint32_t members = 0;
            NO_UNROLL
            for (uint32_t rest = candidates; rest != 0; rest &= rest - 1)
                members |= cell_of(first_of(rest)) == cell ? rest & -rest : 0;
            candidates &= ~members;
            members_ |= members << group;
            sizes_ |= count_bits(members) << (8 * group);
            if (warp::lane() == group * (32 / kGroups)) own_cell_ = cell;
        }
        sizes_ = warp::sum(sizes_);
    }

    // Whether they have enough rows, or all of `all_rows`. With fewer it is cheaper to update a cell for each.
    [[nodiscard]] PORTABLE bool are_worth_it(uint32_t all_rows) const {
        constexpr uint32_t kFewestRows = 20;
        return sizes_ * 0x01010101 >> 24 >= lesser(all_rows, kFewestRows);
    }

    // The lane's rows that are in one of them.
    [[nodiscard]] PORTABLE uint32_t rows() const {
        return (members_ | members_ >> 1 | members_ >> 2 | members_ >> 3) & 0x11111111;
    }

    // One lane writes for each group.
    [[nodiscard]] PORTABLE bool writes() const { return own_cell_ != kNoCell; }
    [[nodiscard]] PORTABLE uint32_t own_cell() const { return writes() ? own_cell_ : 0; }
    [[nodiscard]] PORTABLE uint32_t own_rows() const { return (sizes_ >> warp::lane()) & 0xFF; }  // if it writes

    // Returns the total of this lane's group. Zero must be neutral for `join`.
    template <class WordOf, class Join>
    [[nodiscard]] PORTABLE uint64_t combine(WordOf word_of, Join join) const {
        uint64_t totals[kGroups] = {};
        NO_UNROLL
        for (uint32_t rest = members_; rest != 0; rest &= rest - 1) {
            const uint64_t word = word_of(first_of(rest));
            UNROLL
            for (uint32_t group = 0; group < kGroups; ++group) {
                if (lowest_bit(rest) % kGroups == group) totals[group] = join(totals[group], word);
            }
        }
        // A lane keeps one of two totals, and gives the other to a lane that keeps that one.
        const auto trade = [&](uint64_t lower, uint64_t upper, uint32_t step) {
            const bool is_upper = (warp::lane() & step) != 0;
            return join(is_upper ? upper : lower, warp::read_lane(is_upper ? lower : upper, warp::lane() ^ step));
        };
        const uint64_t even = trade(totals[0], totals[2], 16);
        const uint64_t odd = trade(totals[1], totals[3], 16);
        uint64_t total = trade(even, odd, 8);
        UNROLL
        for (uint32_t step = 4; step > 0; step /= 2) total = join(total, warp::read_lane(total, warp::lane() ^ step));
        return total;
    }

    template <class WordOf>
    [[nodiscard]] PORTABLE uint64_t sum(WordOf word_of) const {
        return combine(word_of, [](uint64_t a, uint64_t b) { return a + b; });
    }

private:
    static constexpr uint32_t kNoCell = UINT32_MAX;

    PORTABLE static uint32_t first_of(uint32_t rows) { return lowest_bit(rows) / kGroups * 32 + warp::lane(); }

    uint32_t members_ = 0;  // for each of the lane's rows, a bit for each group
    uint32_t sizes_ = 0;    // a byte for each group
    uint32_t own_cell_ = kNoCell;
};

}  // namespace pg_gpu
