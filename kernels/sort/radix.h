// The kernels of one pass of a radix sort, which orders rows by one byte of their keys and keeps the order of ties.
// One counts each block's digits, a prefix sum turns the counts into places, and the other moves the rows there.
#pragma once

#include "kernels/base/pace.h"

namespace pg_gpu {

struct RadixPass {
    static constexpr uint32_t kDigitBits = 8;
    static constexpr uint32_t kDigits = 1U << kDigitBits;
    static constexpr uint32_t kSharedBytes = kDigits * sizeof(uint32_t);

    const uint64_t* keys;
    uint32_t rows;
    uint32_t block_rows;  // a multiple of a warp's lanes
    uint32_t shift;
    uint32_t* places;  // for each digit, and within that for each block

    [[nodiscard]] PORTABLE uint32_t blocks() const { return divide_up(rows, block_rows); }
    [[nodiscard]] PORTABLE uint32_t end_of(uint32_t block) const { return lesser((block + 1) * block_rows, rows); }
    [[nodiscard]] PORTABLE uint32_t digit_of(uint64_t key) const { return (key >> shift) % kDigits; }
};

struct CountDigitsTask {
    static constexpr const char* kName = "count_digits";

    RadixPass pass;
};

PORTABLE void run_kernel(const CountDigitsTask& task, const Pacing& pacing, Worker worker) {
    const RadixPass pass = task.pass;
    auto* counts = reinterpret_cast<uint32_t*>(worker.shared);
    for_each_item(pacing, worker, pass.blocks(), [&](uint32_t block) {
        for (uint32_t digit = warp::lane(); digit < RadixPass::kDigits; digit += warp::kLanes) counts[digit] = 0;
        warp::sync();
        const uint32_t end = pass.end_of(block);
        for (uint32_t row = block * pass.block_rows + warp::lane(); row < end; row += warp::kLanes)
            atomic::add(&counts[pass.digit_of(pass.keys[row])], 1U);
        warp::sync();
        for (uint32_t digit = warp::lane(); digit < RadixPass::kDigits; digit += warp::kLanes)
            pass.places[digit * pass.blocks() + block] = counts[digit];
    });
}

struct PlaceDigitsTask {
    static constexpr const char* kName = "place_digits";

    RadixPass pass;
    const uint32_t* numbers;  // of the rows; null if those are their places
    uint64_t* moved_keys;
    uint32_t* moved_numbers;
};

// The lanes that have a row, and the same digit as this one. Every lane calls it.
PORTABLE uint32_t lanes_with_digit(uint32_t digit, bool has_row) {
    uint32_t lanes = warp::ballot(has_row);
    if constexpr (warp::kLanes > 1) {
        UNROLL
        for (uint32_t bit = 0; bit < RadixPass::kDigitBits; ++bit) {
            const bool is_set = ((digit >> bit) & 1) != 0;
            const uint32_t votes = warp::ballot(is_set);
            lanes &= is_set ? votes : ~votes;
        }
    }
    return lanes;
}

PORTABLE void run_kernel(const PlaceDigitsTask& task, const Pacing& pacing, Worker worker) {
    const RadixPass pass = task.pass;
    auto* next = reinterpret_cast<uint32_t*>(worker.shared);
    for_each_item(pacing, worker, pass.blocks(), [&](uint32_t block) {
        for (uint32_t digit = warp::lane(); digit < RadixPass::kDigits; digit += warp::kLanes)
            next[digit] = pass.places[digit * pass.blocks() + block];
        warp::sync();
        const uint32_t end = pass.end_of(block);
        for (uint32_t first = block * pass.block_rows; first < end; first += warp::kLanes) {
            const uint32_t row = first + warp::lane();
            const uint64_t key = row < end ? pass.keys[row] : 0;
            const uint32_t digit = pass.digit_of(key);
            const uint32_t peers = lanes_with_digit(digit, row < end);
            const uint32_t place = next[digit] + warp::rank(peers);
            warp::sync();
            if (row < end) {
                if (warp::rank(peers) == 0) next[digit] += count_bits(peers);
                task.moved_keys[place] = key;
                task.moved_numbers[place] = task.numbers != nullptr ? task.numbers[row] : row;
            }
            warp::sync();
        }
    });
}

}  // namespace pg_gpu
