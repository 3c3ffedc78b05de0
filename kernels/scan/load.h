// The instruction that brings a column's values for a batch of rows into a register.
#pragma once

#include "kernels/expression/registers.h"
#include "kernels/values/packed.h"
#include "kernels/values/symbols.h"

namespace pg_gpu {

class ColumnLoader {
public:
    // The low bits of each of `rows` are a row's number in the tile.
    PORTABLE ColumnLoader(const Batch& batch, const uint16_t* rows, uint32_t first_row)
        : registers_(batch.registers), rows_(rows), count_(batch.rows), first_row_(first_row) {}

    // Tags and high halves seldom differ between rows, so the first pass writes those of all.
    PORTABLE void load(const PackedColumn& column, uint32_t result) const {
        int64_t* low = registers_.low + result * registers_.batch_rows;
        int64_t* high = registers_.high() + result * registers_.batch_rows;
        uint8_t* tag = registers_.tag() + result * registers_.batch_rows;
        const bool has_dictionary = column.has_dictionary;
        const bool has_highs = column.high.bits != 0;
        const bool has_tags = column.tag.bits != 0;
        const int64_t least_high = column.high.minimum;
        const auto least_tag = static_cast<uint8_t>(column.tag.minimum);
        load_plane<true>(has_dictionary ? column.code : column.low, [=](uint32_t i, int64_t value) {
            low[i] = value;
            high[i] = least_high;
            tag[i] = least_tag;
        });
        if (has_tags)
            unpack<false>(column.tag, [=](uint32_t i, int64_t value) { tag[i] = static_cast<uint8_t>(value); });
        if (has_dictionary) {
            const Plane addresses = column.low.entries();
            const Plane sizes = column.high.entries();
            NO_UNROLL
            for (uint32_t i = warp::lane(); i < count_; i += warp::kLanes) {
                const auto code = static_cast<uint32_t>(low[i]);
                low[i] = addresses[code];
                if (has_highs) high[i] = sizes[code];
            }
        } else if (has_highs) {
            load_plane<false>(column.high, [=](uint32_t i, int64_t value) { high[i] = value; });
        }
    }

    // For a register that has just been loaded from a compressed column. Each row has a slot of so many words.
    PORTABLE void expand_strings(const Symbols& symbols, uint32_t result, uint64_t* slots, uint32_t slot_words) const {
        NO_UNROLL
        for (uint32_t i = warp::lane(); i < count_; i += warp::kLanes) {
            const Value value = registers_.read(result, i);
            uint64_t* slot = slots + i * slot_words;
            if (value.is_present()) expand(pg_gpu::unpack<Bytes>(value), symbols, slot);
            registers_.low[registers_.cell(result, i)] = address_of(slot);
        }
    }

    // For a register that has just been loaded from a column of strings.
    PORTABLE void keep_sizes(uint32_t result) const {
        NO_UNROLL
        for (uint32_t i = warp::lane(); i < count_; i += warp::kLanes) {
            const Value value = registers_.read(result, i);
            registers_.write(registers_.cell(result, i), {value.high, 0, static_cast<uint8_t>(value.tag & kStateMask)});
        }
    }

    PORTABLE void load_is_null(const PackedPlane tags, uint32_t result) const {
        NO_UNROLL
        for (uint32_t i = warp::lane(); i < count_; i += warp::kLanes)
            registers_.write<false>(registers_.cell(result, i), boolean(tags[first_row_ + row(i)] == kNullTag));
    }

private:
    [[nodiscard]] PORTABLE uint32_t row(uint32_t index) const { return rows_[index] % kTileRows; }

    // Calls store(index, entries[row]) for each row of the batch.
    template <class Entries, class Store>
    PORTABLE void read(Entries entries, Store store) const {
        constexpr uint32_t kDepth = warp::kLanes == 1 ? 1 : 4;  // loads in flight
        NO_UNROLL
        for (uint32_t first = warp::lane(); first < count_; first += kDepth * warp::kLanes) {
            std::remove_cvref_t<decltype(entries[0])> loaded[kDepth];
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                const uint32_t i = first + k * warp::kLanes;
                // A load behind a branch would wait for the one before.
                loaded[k] = entries[row(i < count_ ? i : first)];
            }
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                const uint32_t i = first + k * warp::kLanes;
                if (i < count_) store(i, loaded[k]);
            }
        }
    }

    template <bool kMayHaveRuns, class Store>
    PORTABLE void unpack(PackedPlane plane, Store store) const {
        if (!kMayHaveRuns) plane.runs = nullptr;
        plane.with_excesses(first_row_, [&](auto excesses) {
            read(excesses, [&](uint32_t i, uint32_t excess) { store(i, plane.value_of(excess)); });
        });
    }

    template <bool kMayHaveRuns, class Store>
    PORTABLE void load_plane(const PackedPlane plane, Store store) const {
        if (plane.bits == PackedPlane::kWide) return read(plane.wide() + first_row_, store);
        if (plane.bits != 0) return unpack<kMayHaveRuns>(plane, store);
        NO_UNROLL
        for (uint32_t i = warp::lane(); i < count_; i += warp::kLanes) store(i, plane.minimum);
    }

    RegisterFile registers_;
    const uint16_t* rows_;
    uint32_t count_;
    uint32_t first_row_;
};

}  // namespace pg_gpu
