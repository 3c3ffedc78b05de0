// Segments, as programs read them: fresh from heap pages, kept in the cache or a query's own, they have one form.
//
// A packed plane holds each value's *excess*: how many steps it is above the plane's minimum. That takes as few bits as
// the range needs. Where neighbours are often equal, a run of them has one entry.
#pragma once

#include "kernels/values/column.h"
#include "kernels/values/symbols.h"

namespace pg_gpu {

// The runs among 32 rows. The first row always starts one.
struct alignas(8) RunGroup {
    uint32_t starts;  // a bit for each row
    uint32_t first_entry;
};

// Reads the excesses of a plane of at most 32 bits, with rows counted from a multiple of 32.
template <bool kHasRuns>
struct Excesses {
    const uint8_t* data;
    const RunGroup* runs;
    uint32_t bits;

    [[nodiscard]] PORTABLE uint32_t operator[](uint32_t row) const {
        if constexpr (kHasRuns) {
            const RunGroup group = runs[row / 32];
            row = group.first_entry + count_bits(group.starts << (31 - row % 32)) - 1;
        }
#ifdef __CUDA_ARCH__
        // A slice of a query's own column may start inside a word.
        const auto skipped = static_cast<uint32_t>(address_of(data) & 3);
        const uint32_t bit = row * bits + 8 * skipped;
        const uint32_t* word = reinterpret_cast<const uint32_t*>(data - skipped) + bit / 32;
        return __funnelshift_r(word[0], word[1], bit) & (~0U >> (32 - bits));
#else
        const uint32_t bit = row * bits;
        return static_cast<uint32_t>(read_unaligned<uint64_t>(data + bit / 8) >> (bit % 8)) & (~0U >> (32 - bits));
#endif
    }
};

// So many bytes after the last tile of a plane may be read too.
constexpr uint32_t kPlanePadding = 8;

struct PackedPlane {
    static constexpr uint32_t kWide = 64;  // such a plane has the values themselves

    uint8_t* data;
    const RunGroup* runs;  // or null, if each row has an entry
    int64_t minimum;
    int64_t maximum;
    uint32_t step;
    uint32_t bits;  // of an entry: up to 32, or kWide

    PORTABLE static PackedPlane of(const Plane& plane) {
        return {plane.data, nullptr, plane.minimum, plane.maximum, 1, 8 * plane.width};
    }

    [[nodiscard]] PORTABLE int64_t value_of(uint32_t excess) const {
        return wrapping_add(minimum, static_cast<int64_t>(uint64_t{excess} * step));
    }
    // Rounded down, for a value in its range.
    [[nodiscard]] PORTABLE uint32_t excess_of(int64_t value) const {
        const auto distance = static_cast<uint64_t>(wrapping_subtract(value, minimum));
        return static_cast<uint32_t>(step == 1 ? distance : distance / step);
    }

    // Calls `use` with the Excesses of the tile that has this first row. The plane is neither empty nor wide.
    template <class Use>
    PORTABLE auto with_excesses(uint32_t first_row, Use use) const {
        if (runs != nullptr) return use(Excesses<true>{data, runs + first_row / 32, bits});
        return use(Excesses<false>{data + size_t{first_row / 8} * bits, nullptr, bits});
    }

    [[nodiscard]] PORTABLE int64_t* wide() const { return reinterpret_cast<int64_t*>(data); }

    [[nodiscard]] PORTABLE int64_t operator[](uint32_t row) const {
        if (bits == 0) return minimum;
        if (bits == kWide) return wide()[row];
        return value_of(with_excesses(row / 32 * 32, [&](auto excesses) { return excesses[row % 32]; }));
    }

    // For a plane whose entries are whole bytes, with a step of 1.
    [[nodiscard]] PORTABLE Plane entries() const { return {data, minimum, maximum, bits / 8}; }
};

struct PackedColumn {
    PackedPlane low;
    PackedPlane high;
    PackedPlane tag;
    PackedPlane code;        // with a dictionary: each row's index in `low` and `high`
    const Symbols* symbols;  // if its strings are compressed. `low` is then the address of their codes
    bool has_dictionary;
    bool is_ascii;  // it may be false though every string is

    PORTABLE static PackedColumn of(const Column& column) {
        PackedColumn packed{};
        packed.low = PackedPlane::of(column.low);
        packed.high = PackedPlane::of(column.high);
        packed.tag = PackedPlane::of(column.tag);
        return packed;
    }

    [[nodiscard]] uint32_t longest_compressed() const { return symbols != nullptr ? high.maximum : 0; }

    [[nodiscard]] PORTABLE Value operator[](uint32_t row) const {
        const uint32_t entry = has_dictionary ? static_cast<uint32_t>(code[row]) : row;
        return {low[entry], high[entry], static_cast<uint8_t>(tag[row])};
    }
};

// Where a row is in the heap.
struct HeapPlace {
    uint32_t page;  // its index in the segment
    uint32_t item;
};

// The visible rows of some heap pages, in heap order. Followed by its columns.
struct Segment {
    static constexpr uint32_t kFreshItemBits = 16;

    uint32_t* blocks;      // each page's block number
    PackedPlane locators;  // each row's page, above its item
    uint32_t item_bits;

    [[nodiscard]] PORTABLE HeapPlace locator(uint32_t row) const {
        const auto both = static_cast<uint32_t>(locators[row]);
        return {both >> item_bits, both & ((1U << item_bits) - 1)};
    }
    [[nodiscard]] PORTABLE const PackedColumn* columns() const {
        return at_offset<PackedColumn>(this, sizeof(Segment));
    }
    [[nodiscard]] PORTABLE PackedColumn* columns() { return at_offset<PackedColumn>(this, sizeof(Segment)); }
    PORTABLE static size_t header_bytes(uint32_t columns) { return sizeof(Segment) + columns * sizeof(PackedColumn); }
};

}  // namespace pg_gpu
