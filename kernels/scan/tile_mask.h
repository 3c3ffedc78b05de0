// A bit for each row of a tile, and finding the rows of a plane that pass a test.
#pragma once

#include <array>
#include <utility>

#include "kernels/base/warp.h"
#include "kernels/values/packed.h"

namespace pg_gpu {

// Lane L holds words L, L + kLanes, and so on.
struct TileMask {
    static constexpr uint32_t kHeld = kTileWords / warp::kLanes;
    uint32_t words[kHeld];

    PORTABLE static uint32_t position(uint32_t held) { return held * warp::kLanes + warp::lane(); }

    template <class Word>
    PORTABLE static TileMask make(Word word) {
        TileMask mask;
        for (uint32_t i = 0; i < kHeld; ++i) mask.words[i] = word(i);
        return mask;
    }
    PORTABLE static TileMask all(bool set) {
        return make([&](uint32_t) { return set ? ~0U : 0U; });
    }
    PORTABLE static TileMask load(const uint32_t* bitmap, uint32_t tile) {
        return make([&](uint32_t i) { return bitmap[tile * kTileWords + position(i)]; });
    }
    PORTABLE void store(uint32_t* bitmap, uint32_t tile) const {
        for (uint32_t i = 0; i < kHeld; ++i) bitmap[tile * kTileWords + position(i)] = words[i];
    }
    PORTABLE TileMask operator&(const TileMask& other) const {
        return make([&](uint32_t i) { return words[i] & other.words[i]; });
    }
    PORTABLE TileMask operator|(const TileMask& other) const {
        return make([&](uint32_t i) { return words[i] | other.words[i]; });
    }
    PORTABLE TileMask operator~() const {
        return make([&](uint32_t i) { return ~words[i]; });
    }
    [[nodiscard]] PORTABLE bool any() const {
        uint32_t bits = 0;
        for (const uint32_t word : words) bits |= word;
        return warp::any(bits != 0);
    }

    // The rows for which `test` holds. It is called for all kTileRows of them.
    template <class Test>
    PORTABLE static TileMask where(Test test) {
        TileMask mask{};
        if constexpr (warp::kLanes == 1) {
            // Two loops, so that the compiler vectorises the first.
            uint8_t flags[kTileRows];
            for (uint32_t row = 0; row < kTileRows; ++row) flags[row] = test(row);
            auto* bytes = reinterpret_cast<uint8_t*>(mask.words);
            for (size_t i = 0; i < kTileRows / 8; ++i) {
                bytes[i] = static_cast<uint8_t>((read_unaligned<uint64_t>(flags + 8 * i) * 0x0102040810204080) >> 56);
            }
        } else {
            // Coalesced loads, all issued before the first is needed; then a transposition of the 32 by 32 bits.
            uint32_t bits = 0;
            UNROLL
            for (uint32_t i = 0; i < kTileWords; ++i) bits |= static_cast<uint32_t>(test(i * 32 + warp::lane())) << i;
            uint32_t lower = 0x0000FFFF;
            UNROLL
            for (uint32_t step = 16; step > 0; step /= 2, lower ^= lower << step) {
                const uint32_t other = warp::read_lane(bits, warp::lane() ^ step);
                bits = (warp::lane() & step) == 0 ? (bits & lower) | (other & lower) << step
                                                  : (bits & ~lower) | (other & ~lower) >> step;
            }
            mask.words[0] = bits;
        }
        return mask;
    }

    // Writes the numbers of the set rows in order, each as `entry(word, bit)` gives it. Returns how many.
    template <class Entry>
    PORTABLE uint32_t list(uint16_t* rows, Entry entry) const {
        uint32_t count = 0;
        for (uint32_t i = 0; i < kHeld; ++i) {
            if (!warp::any(words[i] != ~0U) && warp::kLanes > 1) return list_all(rows, entry);
            const auto place = warp::prefix_sum(count_bits(words[i]));
            uint32_t next = count + place.before;
            for (uint32_t rest = words[i]; rest != 0; rest &= rest - 1) rows[next++] = entry(i, lowest_bit(rest));
            count += place.total;
        }
        warp::sync();
        return count;
    }

    // Each lane starts at another row of its word, or all would write to the same two banks of shared memory.
    template <class Entry>
    PORTABLE uint32_t list_all(uint16_t* rows, Entry entry) const {
        for (uint32_t i = 0; i < 32; ++i) {
            const uint32_t bit = (i + warp::lane()) % 32;
            rows[warp::lane() * 32 + bit] = entry(0, bit);
        }
        warp::sync();
        return kTileRows;
    }
};

#ifndef __CUDA_ARCH__
// With the width known, every shift is a constant.
template <uint32_t kBits>
void unpack_tile(const uint8_t* data, uint32_t* excesses) {
    for (uint32_t first = 0; first < kTileRows; first += 8, data += kBits) {
#pragma GCC unroll 8
        for (uint32_t i = 0; i < 8; ++i) excesses[first + i] = Excesses<false>{data, nullptr, kBits}[i];
    }
}

template <uint32_t... kIndex>
constexpr auto list_unpackers(std::integer_sequence<uint32_t, kIndex...> /*indexes*/) {
    return std::array{unpack_tile<kIndex + 1>...};
}
#endif

// The rows of a tile whose excess passes the test. The plane is neither empty nor wide.
template <class Test>
PORTABLE TileMask rows_whose_excess(const PackedPlane& plane, uint32_t first_row, Test test) {
#ifndef __CUDA_ARCH__
    if (warp::kLanes == 1 && plane.runs == nullptr) {
        static constexpr auto kUnpackers = list_unpackers(std::make_integer_sequence<uint32_t, 32>());
        uint32_t excesses[kTileRows];
        kUnpackers[plane.bits - 1](plane.data + size_t{first_row / 8} * plane.bits, excesses);
        return TileMask::where([&](uint32_t row) { return test(excesses[row]); });
    }
#endif
    return plane.with_excesses(
        first_row, [&](auto excesses) { return TileMask::where([&](uint32_t row) { return test(excesses[row]); }); });
}

}  // namespace pg_gpu
