// The kernel that packs a streamed chunk's columns into a segment, once the service has chosen their form and found
// them memory. A worker takes a slice of one column's rows, which has whole words of each plane to itself.
#pragma once

#include "kernels/scan/compress.h"
#include "kernels/scan/heap_pages.h"

namespace pg_gpu {

// Every lane calls it, with a string of its own. All of them share the long ones.
PORTABLE void copy_strings(uint8_t* target, Bytes text) {
    constexpr uint32_t kDepth = 8;
    const bool is_long = warp::kLanes > 1 && text.size >= kDepth * warp::kLanes;
    if (!is_long) append(target, text);
    for (uint32_t rest = warp::ballot(is_long); rest != 0; rest &= rest - 1) {
        const auto* from = reinterpret_cast<const uint8_t*>(warp::read_lane(address_of(text.data), lowest_bit(rest)));
        auto* to = reinterpret_cast<uint8_t*>(warp::read_lane(address_of(target), lowest_bit(rest)));
        const uint32_t size = warp::read_lane(text.size, lowest_bit(rest));
        for (uint32_t first = warp::lane(); first < size; first += kDepth * warp::kLanes) {
            uint8_t bytes[kDepth];
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) bytes[k] = from[lesser(first + k * warp::kLanes, size - 1)];
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                if (first + k * warp::kLanes < size) to[first + k * warp::kLanes] = bytes[k];
            }
        }
    }
}

// Every lane calls each function.
class SlicePacker {
public:
    static constexpr uint32_t kSharedBytes = kSliceRows * sizeof(uint32_t);

    PORTABLE SlicePacker(Worker worker, uint32_t first, uint32_t end)
        : excesses_(reinterpret_cast<uint32_t*>(worker.shared)), first_(first), count_(end - first) {}

    // `cursor` counts the entries of a plane that has runs.
    template <class ValueOf>
    PORTABLE void pack(const PackedPlane to, ValueOf value_of, uint32_t* cursor = nullptr) const {
        if (to.bits == 0) return;
        for (uint32_t i = warp::lane(); i < count_; i += warp::kLanes) {
            if (to.bits == PackedPlane::kWide) {
                to.wide()[first_ + i] = value_of(first_ + i);
            } else {
                excesses_[i] = to.excess_of(value_of(first_ + i));
            }
        }
        if (to.bits != PackedPlane::kWide) to.runs != nullptr ? write_runs(to, cursor) : write_bits(to);
    }

    // The strings' bytes start at `to.minimum`. `table` is null unless they are compressed.
    PORTABLE void pack_strings(const PackedPlane to, const FreshValues values, const SymbolTable* table,
                               uint32_t* cursor) const {
        if (to.bits == 0) return;
        for (uint32_t i = warp::lane(); i < align_up(count_, warp::kLanes); i += warp::kLanes) {
            const Bytes text =
                i < count_ && has_bytes(values[first_ + i]) ? unpack<Bytes>(values[first_ + i]) : Bytes{};
            excesses_[i] = claim_together(cursor, table != nullptr ? table->compressed_size(text) : text.size);
            auto* target = reinterpret_cast<uint8_t*>(to.minimum + excesses_[i]);
            if (table == nullptr) {
                copy_strings(target, text);
            } else {
                table->compress(text, [&](uint32_t code) { *target++ = static_cast<uint8_t>(code); });
            }
        }
        write_bits(to);
    }

    // A string is stored by the row that first had it.
    PORTABLE void pack_entries(const PackedColumn& to, const FreshValues values, Dictionary& dictionary,
                               uint32_t* cursor) const {
        for (uint32_t i = warp::lane(); i < align_up(count_, warp::kLanes); i += warp::kLanes) {
            const uint32_t row = first_ + i;
            const bool is_first =
                i < count_ && values.is_present(row) && dictionary.first_rows[dictionary.row_buckets()[row]] == row + 1;
            if (!warp::any(is_first)) continue;
            const Bytes text = is_first ? unpack<Bytes>(values[row]) : Bytes{};
            const int64_t address = to.low.minimum + claim_together(cursor, text.size);
            copy_strings(reinterpret_cast<uint8_t*>(address), text);
            if (!is_first) continue;
            const uint32_t entry = dictionary.codes[dictionary.row_buckets()[row]];
            to.low.entries().store(entry, address);
            to.high.entries().store(entry, text.size);
        }
    }

private:
    PORTABLE void write_bits(const PackedPlane& to) const {
        auto* words = reinterpret_cast<uint32_t*>(to.data) + size_t{first_ / 32} * to.bits;
        warp::sync();
        uint32_t row = 0;
        for (uint32_t index = warp::lane(); index < divide_up(count_ * to.bits, 32U); index += warp::kLanes) {
            // One lane has just read the row, or the one before it.
            row = warp::kLanes > 1 ? 32 * index / to.bits : row - (row * to.bits > 32 * index ? 1 : 0);
            uint32_t word = excesses_[row] >> (32 * index - row * to.bits);
            for (++row; row < count_ && row * to.bits < 32 * index + 32; ++row)
                word |= excesses_[row] << (row * to.bits - 32 * index);
            words[index] = word;
        }
        warp::sync();
    }

    // A lane takes a group.
    PORTABLE void write_runs(const PackedPlane& to, uint32_t* cursor) const {
        auto* groups = const_cast<RunGroup*>(to.runs) + first_ / 32;
        const Plane entries{to.data, 0, 0, to.bits / 8};
        warp::sync();
        for (uint32_t group = warp::lane(); group < align_up(kSliceRows / 32, warp::kLanes); group += warp::kLanes) {
            uint32_t starts = 0;
            for (uint32_t i = 32 * group; i < lesser(32 * group + 32, count_); ++i)
                starts |= static_cast<uint32_t>(i % 32 == 0 || excesses_[i] != excesses_[i - 1]) << (i % 32);
            uint32_t entry = claim_together(cursor, count_bits(starts));
            if (starts != 0) groups[group] = {starts, entry};
            for (; starts != 0; starts &= starts - 1)
                entries.store(entry++, excesses_[32 * group + lowest_bit(starts)]);
        }
        warp::sync();
    }

    uint32_t* excesses_;
    uint32_t first_;
    uint32_t count_;
};

struct PackTask {
    static constexpr const char* kName = "pack_columns";

    FreshColumns fresh;
    const SymbolTable* tables;
    const StreamedPage* pages;
    uint32_t page_count;
    const Segment* packed;

    // The locators count as one more column.
    [[nodiscard]] PORTABLE uint32_t items() const { return fresh.slices_in_column() * (fresh.count + 1); }
};

// What a column has beside its rows. Whole tiles are read, so their groups past the last row need a run too.
PORTABLE void pack_once(const PackTask& task, uint32_t index, const PackedColumn& to) {
    for (uint32_t i = warp::lane(); i < kCodes && to.symbols != nullptr; i += warp::kLanes)
        const_cast<Symbols*>(to.symbols)->define(i, task.tables[task.fresh.columns[index].dictionary].symbols);
    const uint32_t end = to.low.runs != nullptr ? tiles_spanned(0, task.fresh.rows) * kTileWords : 0;
    for (uint32_t group = divide_up(task.fresh.rows, 32U) + warp::lane(); group < end; group += warp::kLanes)
        const_cast<RunGroup*>(to.low.runs)[group] = {1, 0};
}

PORTABLE void pack_column(const PackTask& task, uint32_t index, const PackedColumn& to, const SlicePacker& packer) {
    const FreshColumns& fresh = task.fresh;
    const FreshValues values = fresh.values_of(index);
    uint32_t* cursor = &fresh.measurements[index].packed;
    const int64_t least_low = to.low.minimum;
    const int64_t least_high = to.high.minimum;
    packer.pack(to.tag, [&](uint32_t row) { return values.tags[row]; });
    if (!holds_bytes(fresh.columns[index].storage)) {
        const auto low_of = [&](uint32_t row) { return values.is_present(row) ? values.low[row] : least_low; };
        packer.pack(to.low, low_of, cursor);
        packer.pack(to.high, [&](uint32_t row) { return values.is_present(row) ? values.high[row] : least_high; });
    } else if (to.has_dictionary) {
        Dictionary& dictionary = fresh.dictionary_of(index);
        packer.pack_entries(to, values, dictionary, cursor);
        packer.pack(to.code, [&](uint32_t row) {
            return values.is_present(row) ? dictionary.codes[dictionary.row_buckets()[row]] : 0;
        });
    } else {
        const SymbolTable* table = to.symbols != nullptr ? &task.tables[fresh.columns[index].dictionary] : nullptr;
        packer.pack_strings(to.low, values, table, cursor);
        packer.pack(to.high, [&](uint32_t row) { return has_bytes(values[row]) ? values.high[row] : least_high; });
    }
}

PORTABLE void run_kernel(const PackTask& task, const Pacing& pacing, Worker worker) {
    const FreshColumns& fresh = task.fresh;
    const Segment& packed = *task.packed;
    const uint32_t stride = worker.count * warp::kLanes;
    for (uint32_t page = worker.index * warp::kLanes + warp::lane(); page < task.page_count; page += stride) {
        packed.blocks[page] = task.pages[page].block;
    }
    fresh.for_each_slice(pacing, worker, fresh.count + 1, [&](uint32_t index, uint32_t first, uint32_t end) {
        const SlicePacker packer(worker, first, end);
        if (index == fresh.count) {
            const auto* locators = reinterpret_cast<const uint32_t*>(fresh.segment->locators.data);
            const uint32_t item_bits = packed.item_bits;
            return packer.pack(packed.locators, [&](uint32_t row) {
                return locators[row] >> Segment::kFreshItemBits << item_bits | static_cast<uint16_t>(locators[row]);
            });
        }
        const PackedColumn& to = packed.columns()[fresh.columns[index].position];
        if (first == 0) pack_once(task, index, to);
        pack_column(task, index, to, packer);
    });
}

}  // namespace pg_gpu
