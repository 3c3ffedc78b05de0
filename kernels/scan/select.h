// The qualifier's first kernel: range tests on columns as they are stored, giving a bitmap of rows.
// It needs few registers whatever the instruction set grows to, and runs at the speed of memory.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/tables/tiles.h"

namespace pg_gpu {

// A bit for each row of a tile. Lane L holds words L, L + kLanes, and so on.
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

template <class Stored>
PORTABLE TileMask stored_between(const uint8_t* data, uint32_t first_row, int64_t first, int64_t last) {
    const Stored* values = reinterpret_cast<const Stored*>(data) + first_row;
    const auto start = static_cast<Stored>(first);
    const auto span = static_cast<Stored>(wrapping_subtract(last, first));
    return TileMask::where([&](uint32_t row) { return static_cast<Stored>(values[row] - start) <= span; });
}

PORTABLE TileMask rows_between(const Plane& stored, uint32_t first_row, int64_t first, int64_t last) {
    const Plane plane = stored;
    first = greater(first, plane.minimum);
    last = lesser(last, plane.maximum);
    if (first > last) return TileMask::all(false);
    if (first == plane.minimum && last == plane.maximum) return TileMask::all(true);
    if (plane.width == 8) return stored_between<uint64_t>(plane.data, first_row, first, last);
    first -= plane.minimum;
    last -= plane.minimum;
    if (plane.width == 4) return stored_between<uint32_t>(plane.data, first_row, first, last);
    if (plane.width == 2) return stored_between<uint16_t>(plane.data, first_row, first, last);
    return stored_between<uint8_t>(plane.data, first_row, first, last);
}

// Whether any row of a column can pass a test, going by its ranges alone.
PORTABLE bool may_pass(const RangeTest& test, const Column& column) {
    if (column.tag.maximum >= kUndecidedTag) return true;
    const bool has_values = column.tag.minimum < kNullTag;
    const Plane& low = column.low;
    switch (test.kind) {
    case RangeTest::kInside: return has_values && greater(test.first, low.minimum) <= lesser(test.last, low.maximum);
    case RangeTest::kOutside: return has_values && (low.minimum < test.first || low.maximum > test.last);
    case RangeTest::kIsNull: return column.tag.maximum >= kNullTag;
    default: return has_values;
    }
}

// The rows of a tile that belong to its part.
PORTABLE TileMask rows_in_part(const Tile& tile) {
    const auto below = [&](uint32_t row, uint32_t held) {
        const int64_t count = int64_t{row} - tile.first_row - int64_t{TileMask::position(held)} * 32;
        return count <= 0 ? 0U : count >= 32 ? ~0U : (1U << count) - 1;
    };
    return TileMask::make([&](uint32_t i) { return below(tile.part->end_row, i) & ~below(tile.part->first_row, i); });
}

// Those of `rows` whose page still counts.
PORTABLE TileMask on_live_pages(const Tile& tile, const TileMask& rows) {
    const uint32_t* live = tile.part->live_pages;
    const uint32_t* locators = tile.segment->locators + tile.first_row;
    return TileMask::make([&](uint32_t i) {
        uint32_t kept = rows.words[i];
        for (uint32_t rest = kept; rest != 0; rest &= rest - 1) {
            const uint32_t bit = lowest_bit(rest);
            const uint32_t page = page_of(locators[TileMask::position(i) * 32 + bit]);
            if (((live[page / 32] >> (page % 32)) & 1) == 0) kept &= ~(1U << bit);
        }
        return kept;
    });
}

struct SelectTask {
    static constexpr const char* kName = "select_rows";

    Tiles tiles;
    const Program* program;
    RowBitmaps bitmaps;
};

PORTABLE void run_kernel(const SelectTask& task, const Pacing& pacing, Worker worker) {
    const auto tests = task.program->tests;
    for_each_item(pacing, worker, task.tiles.count, [&](uint32_t index) {
        const Tile tile = Tile::of(task.tiles, index);
        TileMask selected = rows_in_part(tile);
        TileMask unsure = TileMask::all(false);
        for (uint32_t i = 0; i < tests.count && selected.any(); ++i) {
            const RangeTest test = tests.in(task.program)[i];
            const Column& column = tile.column(task.tiles, test.column);
            TileMask passing = TileMask::all(test.kind != RangeTest::kIsNull);
            if (test.kind == RangeTest::kInside || test.kind == RangeTest::kOutside) {
                passing = rows_between(column.low, tile.first_row, test.first, test.last);
                if (test.kind == RangeTest::kOutside) passing = ~passing;
            }
            if (column.tag.maximum >= kNullTag) {
                const TileMask nulls = rows_between(column.tag, tile.first_row, kNullTag, kUndecidedTag - 1);
                const TileMask unread = rows_between(column.tag, tile.first_row, kUndecidedTag, 0xFF);
                passing = test.kind == RangeTest::kIsNull ? nulls : (passing & ~nulls) | unread;
                if (test.kind == RangeTest::kInside || test.kind == RangeTest::kOutside) unsure = unsure | unread;
            }
            selected = selected & passing;
        }
        if (tile.part->live_pages != nullptr) selected = on_live_pages(tile, selected);
        selected.store(task.bitmaps.selected, index);
        (unsure & selected).store(task.bitmaps.undecided, index);
    });
}

}  // namespace pg_gpu
