// The kernel for the commonest grouping: counts, and sums and extremes of columns or of their products. The keys are
// columns, unless an earlier pass has stored each row's cell.
//
// None of the columns may lack a value. It fills the same cells as the interpreter would (accumulate.h), but keeps a
// lane's rows in the processor's registers. The first few groups that a warp meets get a *slot* of its shared memory,
// in which each lane has totals of its own. The rows of any other group go straight to their cell.
#pragma once

#include "kernels/group/accumulate.h"
#include "kernels/scan/select.h"

namespace pg_gpu {

// `offset + times * column`.
struct ColumnFactor {
    int64_t offset;
    int64_t times;
    uint32_t column;
    bool is_of_size;  // of the column's strings, which are in no dictionary
};

// What a row does to one word of its cell.
struct ColumnProduct {
    static constexpr uint32_t kMostFactors = 3;

    // The halves are for a sum that may outgrow one word.
    enum Use : uint8_t { kAdd, kAddLowerHalf, kAddUpperHalf, kRaise, kRaiseToPosition };

    int64_t constant;
    uint64_t bias;  // as Accumulator has it
    ColumnFactor factors[kMostFactors];
    uint32_t factor_count;
    uint32_t word;
    Use use;

    [[nodiscard]] PORTABLE bool raises() const { return use >= kRaise; }
};

// One key of a code, as append_key has it.
struct ColumnDigit {
    int64_t first;
    uint64_t values;
    uint32_t column;
    bool is_short_string;
};

struct ColumnSums {
    static constexpr uint32_t kMostDigits = 4;
    static constexpr uint32_t kMostProducts = 16;

    GroupCells cells;
    ColumnProduct products[kMostProducts];
    uint32_t product_count;
    ColumnDigit digits[kMostDigits];
    uint32_t digit_count;
    Plane stored_cells;          // as note_number leaves them, if there are no digits
    GroupHash hash;              // without one, a code is its own cell's number
    const uint64_t* is_in_vain;  // null, or a word that is set once the totals are of no use
    uint32_t slots;

    [[nodiscard]] PORTABLE uint32_t shared_bytes(uint32_t lanes) const {
        return slots * (1 + product_count * lanes) * sizeof(uint64_t);
    }
};

struct SumColumnsTask {
    static constexpr const char* kName = "sum_columns";

    Tiles tiles;
    const uint32_t* candidates;  // a bitmap, or null for all rows
    const ColumnSums* sums;
    uint32_t slices;  // of each tile: 1, or kMostSlices so that a few tiles keep more warps busy

    static constexpr uint32_t kMostSlices = 4;
};

// Every lane calls each function.
template <bool kThreads>
class ColumnSummer {
public:
    PORTABLE ColumnSummer(const SumColumnsTask& task, Worker worker)
        : task_(task),
          sums_(*task.sums),
          products_(sums_.product_count),
          slot_codes_(reinterpret_cast<int64_t*>(worker.shared)),
          totals_(reinterpret_cast<uint64_t*>(slot_codes_ + sums_.slots) + warp::lane()),
          replica_(sums_.cells.words + (worker.index & (sums_.cells.replicas - 1)) * sums_.cells.replica_words()) {}

    PORTABLE void add_slice(uint32_t item) {
        const uint32_t index = item / task_.slices;
        const uint32_t slice_rows = kTileRows / task_.slices;
        const uint32_t start = item % task_.slices * slice_rows;
        if (sums_.is_in_vain != nullptr && warp::any(atomic::read(sums_.is_in_vain) != 0)) return;
        const Tile tile = Tile::of(task_.tiles, index);
        const TileMask rows =
            task_.candidates != nullptr ? TileMask::load(task_.candidates, index) : rows_in_part(tile);
        NO_UNROLL
        for (uint32_t first = start; first < start + slice_rows; first += kDepth * warp::kLanes) {
            chosen_ = 0;
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                const uint32_t row = first + k * warp::kLanes + warp::lane();
                chosen_ |= ((warp::read_lane(rows.words[row / 32 / warp::kLanes], row / 32) >> (row % 32)) & 1) << k;
            }
            if (warp::any(chosen_ != 0)) add_rows(tile, tile.first_row + first, index * kTileRows + first);
        }
    }

    PORTABLE void empty_slots() const {
        NO_UNROLL
        for (uint32_t slot = 0; slot < used_slots_; ++slot) {
            const uint32_t cell = warp::lane() == 0 ? cell_of(slot_codes_[slot]) : kNowhere;
            NO_UNROLL
            for (uint32_t i = 0; i < products_; ++i) {
                const Fold fold = sums_.products[i].raises() ? Fold::kMaximum : Fold::kAdd;
                const uint64_t total =
                    warp::reduce(*total_of(slot, i), [&](uint64_t a, uint64_t b) { return folded(fold, a, b); });
                if (cell != kNowhere) update(cell, sums_.products[i].word, sums_.products[i].use, total);
            }
        }
    }

private:
    static constexpr uint32_t kDepth = warp::kLanes == 1 ? 32 : 8;  // rows for each lane
    static constexpr uint32_t kNowhere = UINT32_MAX;

    [[nodiscard]] PORTABLE bool is_chosen(uint32_t k) const { return ((chosen_ >> k) & 1) != 0; }
    [[nodiscard]] PORTABLE uint64_t* total_of(uint32_t slot, uint32_t product) const {
        return totals_ + (slot * products_ + product) * warp::kLanes;
    }

    [[nodiscard]] PORTABLE uint32_t cell_of(int64_t code) const {
        if (sums_.hash.codes == nullptr) return static_cast<uint32_t>(code);
        const Maybe<int64_t> cell = group_cell(pack(code), {&sums_.hash});
        return cell.is_present() ? static_cast<uint32_t>(cell.value) : kNowhere;
    }

    PORTABLE void update(uint32_t cell, uint32_t word, ColumnProduct::Use use, uint64_t value) const {
        uint64_t* place = replica_ + size_t{cell} * sums_.cells.cell_words + word;
        if (use < ColumnProduct::kRaise) return static_cast<void>(atomic::add<kThreads>(place, value));
        if (use == ColumnProduct::kRaiseToPosition || atomic::peek(place) < value)
            atomic::raise_to<kThreads>(place, value);
    }

    // Calls `use(k, offset + times * value)` for each of the lane's rows. That of a row which is not chosen is
    // nonsense.
    template <class Use>
    PORTABLE void read(const PackedPlane plane, uint32_t first_row, uint64_t offset, uint64_t times, Use use) const {
        const auto each = [&](auto entries, uint64_t base, uint64_t step) {
            std::remove_cvref_t<decltype(entries[0])> loaded[kDepth];
            // A load behind a branch would wait for the one before.
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k)
                loaded[k] = entries[is_chosen(k) ? k * warp::kLanes + warp::lane() : 0];
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) use(k, base + step * loaded[k]);
        };
        const uint64_t least = offset + times * plane.minimum;
        if (plane.bits == PackedPlane::kWide) return each(plane.wide() + first_row, offset, times);
        if (plane.bits != 0)
            return plane.with_excesses(first_row, [&](auto excesses) { each(excesses, least, times * plane.step); });
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) use(k, least);
    }

    PORTABLE void append_digit(const ColumnDigit digit, const PackedColumn& column, uint32_t first_row,
                               uint64_t* codes) const {
        const auto append = [&](uint32_t k, uint64_t value) { codes[k] = codes[k] * digit.values + value; };
        if (!digit.is_short_string) return read(column.low, first_row, -static_cast<uint64_t>(digit.first), 1, append);
        const auto digit_of = [&](uint32_t entry) {
            return short_bytes_code(unpack<Bytes>({column.low[entry], column.high[entry], 0})) - digit.first;
        };
        // Each lane reads one string of a small dictionary.
        if (column.has_dictionary && column.code.maximum < warp::kLanes) {
            const uint64_t own = warp::lane() <= column.code.maximum ? digit_of(warp::lane()) : 0;
            return read(column.code, first_row, 0, 1, [&](uint32_t k, uint64_t entry) {
                append(k, warp::read_lane(own, static_cast<uint32_t>(entry)));
            });
        }
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            const uint32_t row = first_row + k * warp::kLanes + warp::lane();
            if (is_chosen(k)) append(k, digit_of(column.has_dictionary ? column.code[row] : row));
        }
    }

    // Gives each row its slot if it can, and otherwise its cell. Returns the rows that have a slot.
    PORTABLE uint32_t find_places(const uint64_t* codes, uint32_t* places) {
        uint32_t placed = 0;
        NO_UNROLL
        for (uint32_t slot = 0; slot < sums_.slots; ++slot) {
            const uint32_t waiting = warp::ballot(placed != chosen_);
            if (waiting == 0) break;
            if (slot == used_slots_) {
                uint64_t code = 0;
                UNROLL
                for (uint32_t k = 0; k < kDepth; ++k) code = (((chosen_ & ~placed) >> k) & 1) != 0 ? codes[k] : code;
                if (warp::lane() == lowest_bit(waiting)) slot_codes_[slot] = static_cast<int64_t>(code);
                for (uint32_t i = 0; i < products_; ++i) *total_of(slot, i) = 0;
                ++used_slots_;
                warp::sync();
            }
            const auto code = static_cast<uint64_t>(slot_codes_[slot]);
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                places[k] = codes[k] == code ? slot : places[k];
                placed |= static_cast<uint32_t>(codes[k] == code) << k;
            }
            placed &= chosen_;
        }
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            if (((placed >> k) & 1) == 0) places[k] = is_chosen(k) ? cell_of(static_cast<int64_t>(codes[k])) : kNowhere;
        }
        return placed;
    }

    // Neighbouring lanes that have one cell, as in a table that is in the order of its key, update it once.
    PORTABLE void update_cells(uint32_t cell, uint32_t word, ColumnProduct::Use use, uint64_t value) const {
        constexpr uint32_t kMostRuns = 20;
        const uint32_t lane = warp::lane();
        const uint32_t before = warp::read_lane(cell, lane - 1);
        const uint32_t starts = warp::ballot(lane == 0 || cell != before);
        bool writes = use != ColumnProduct::kRaiseToPosition || ((starts >> lane) & 1) != 0;
        if (warp::kLanes > 1 && use < ColumnProduct::kRaise && count_bits(starts) <= kMostRuns) {
            const uint32_t reach = lane + 1 - bit_length(uint64_t{starts << (31 - lane) >> (31 - lane)});
            UNROLL
            for (uint32_t step = 1; step < warp::kLanes; step *= 2) {
                const uint64_t below = warp::read_lane(value, lane - step);
                value += step <= reach ? below : 0;
            }
            writes = lane == warp::kLanes - 1 || ((starts >> (lane + 1)) & 1) != 0;
        }
        if (writes && cell != kNowhere) update(cell, word, use, value);
    }

    PORTABLE void read_stored_cells(uint32_t first_position, uint64_t* codes) const {
        const Plane plane = sums_.stored_cells;
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k)
            codes[k] = plane[is_chosen(k) ? first_position + k * warp::kLanes + warp::lane() : 0] - 1;
    }

    PORTABLE void compute(const ColumnProduct& product, const Tile& tile, uint32_t first_row, uint32_t first_position,
                          uint64_t* values) const {
        const ColumnProduct::Use use = product.use;
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            const uint64_t position = first_position + k * warp::kLanes + warp::lane();
            values[k] = use == ColumnProduct::kRaiseToPosition ? position : product.constant;
        }
        NO_UNROLL
        for (uint32_t i = 0; i < product.factor_count; ++i) {
            const ColumnFactor factor = product.factors[i];
            const PackedColumn& column = tile.column(task_.tiles, factor.column);
            read(factor.is_of_size ? column.high : column.low, first_row, factor.offset, factor.times,
                 [&](uint32_t k, uint64_t value) { values[k] *= value; });
        }
        if (use == ColumnProduct::kAdd) return;
        const uint64_t bias = product.bias;
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            values[k] = use == ColumnProduct::kAddLowerHalf ? static_cast<uint32_t>(values[k])
                        : use == ColumnProduct::kAddUpperHalf
                            ? static_cast<uint64_t>(static_cast<int64_t>(values[k]) >> 32)
                            : values[k] ^ bias;
        }
    }

    PORTABLE void add_rows(const Tile& tile, uint32_t first_row, uint32_t first_position) {
        uint64_t values[kDepth] = {};
        if (sums_.stored_cells.data != nullptr) read_stored_cells(first_position, values);
        NO_UNROLL
        for (uint32_t i = 0; i < sums_.digit_count; ++i)
            append_digit(sums_.digits[i], tile.column(task_.tiles, sums_.digits[i].column), first_row, values);
        uint32_t places[kDepth] = {};
        const uint32_t in_slots = find_places(values, places);
        const bool has_others = warp::any(in_slots != chosen_);
        NO_UNROLL
        for (uint32_t i = 0; i < products_; ++i) {
            const ColumnProduct& product = sums_.products[i];
            const bool raises = product.raises();
            compute(product, tile, first_row, first_position, values);
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) {
                if (((in_slots >> k) & 1) == 0) continue;
                uint64_t* total = total_of(places[k], i);
                *total = raises ? greater(*total, values[k]) : *total + values[k];
            }
            if (!has_others) continue;
            const uint32_t word = product.word;
            const ColumnProduct::Use use = product.use;
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k)
                update_cells(((in_slots >> k) & 1) != 0 ? kNowhere : places[k], word, use, values[k]);
        }
    }

    const SumColumnsTask& task_;
    const ColumnSums& sums_;
    uint32_t products_;
    int64_t* slot_codes_;
    uint64_t* totals_;  // this lane's first
    uint64_t* replica_;
    uint32_t used_slots_ = 0;
    uint32_t chosen_ = 0;  // a bit for each of the lane's rows
};

template <bool kThreads>
PORTABLE void sum_columns(const SumColumnsTask& task, const Pacing& pacing, Worker worker) {
    ColumnSummer<kThreads> summer(task, worker);
    for_each_item(pacing, worker, task.tiles.count * task.slices, [&](uint32_t item) { summer.add_slice(item); });
    summer.empty_slots();
}

// A thread of the host that has a replica to itself needs no atomic operations.
PORTABLE void run_kernel(const SumColumnsTask& task, const Pacing& pacing, Worker worker) {
    if constexpr (warp::kLanes == 1) {
        if (worker.count <= task.sums->cells.replicas) return sum_columns<false>(task, pacing, worker);
    }
    sum_columns<kPooled>(task, pacing, worker);
}

}  // namespace pg_gpu
