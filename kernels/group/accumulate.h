// The instruction that adds a batch of rows to their groups' cells.
//
// Updates of one word wait for each other. So a few groups have several replicas of their cells, which are folded
// afterwards, and a warp first adds up those of its rows that share a group (common_groups.h).
#pragma once

#include "kernels/expression/registers.h"
#include "kernels/group/common_groups.h"
#include "kernels/tables/group_cells.h"

namespace pg_gpu {

struct GroupCells {
    uint64_t* words;
    uint32_t cell_words;
    uint32_t count;
    uint32_t replicas;  // a power of two

    [[nodiscard]] PORTABLE size_t replica_words() const { return size_t{count} * cell_words; }
};

// What the accumulators' `base` and `limbs` should have been. A sum is right only if nothing is asked here.
struct SumNeeds {
    uint64_t highest;      // scale or limb, plus one
    uint64_t lowest_limb;  // subtracted from kFloatLimbs
};

// The table of a kAccumulate instruction, whose first operand is each row's cell. A row that has none is left out.
struct Accumulation {
    static constexpr uint32_t kMostAccumulators = 12;

    GroupCells cells;
    SumNeeds* needs;  // for each accumulator
    uint32_t count;
    Accumulator accumulators[kMostAccumulators];
};

// What one value adds to a sum that has limbs.
struct Addend {
    uint64_t flags = 0;
    uint32_t first = 0;  // of the limbs that are kept
    uint32_t end = 0;
    uint128_t size = 0;
    bool is_negative = false;

    [[nodiscard]] PORTABLE uint64_t limb(uint32_t index) const {
        if (index < first || index >= end) return 0;
        const uint64_t part = static_cast<uint32_t>(size >> (32 * (index - first)));
        return is_negative ? -part : part;
    }
};

template <bool kThreads>
class GroupAdder {
public:
    PORTABLE GroupAdder(const Accumulation& table, const Batch& batch, uint8_t cell_operand, uint32_t worker)
        : table_(table),
          batch_(batch),
          cell_operand_(cell_operand),
          replica_(table.cells.words + (worker & (table.cells.replicas - 1)) * table.cells.replica_words()) {}

    // Returns whether this lane met a value that is undecided, or that only PostgreSQL may add. Every lane calls it.
    PORTABLE bool run() {
        uint32_t alone = ~0U;
        if constexpr (warp::kLanes > 1) alone = add_common_groups();
        NO_UNROLL
        for (uint32_t row = warp::lane(); row < batch_.rows; row += warp::kLanes) {
            const Value cell = batch_.registers.read(cell_operand_, row);
            is_unsure_ |= cell.is_undecided();
            if (!cell.is_present() || (warp::kLanes > 1 && (alone & CommonGroups::bit_of(row)) == 0)) continue;
            uint64_t* words = replica_ + cell.low * table_.cells.cell_words;
            NO_UNROLL
            for (uint32_t i = 0; i < table_.count; ++i) add_alone(i, row, words);
        }
        return is_unsure_;
    }

private:
    // Returns the lane's rows that it has not added.
    PORTABLE uint32_t add_common_groups() {
        uint32_t alone = 0;
        for (uint32_t row = warp::lane(); row < batch_.rows; row += warp::kLanes)
            alone |= batch_.registers.read(cell_operand_, row).is_present() ? CommonGroups::bit_of(row) : 0;
        const auto cell_of = [&](uint32_t row) {
            return static_cast<uint32_t>(batch_.registers.low[batch_.registers.cell(cell_operand_, row)]);
        };
        for (bool is_first = true; warp::any(alone != 0); is_first = false) {
            const CommonGroups groups(alone, cell_of);
            if (!groups.are_worth_it(is_first ? batch_.rows : UINT32_MAX)) break;
            alone &= ~groups.rows();
            uint64_t* cell = replica_ + size_t{groups.own_cell()} * table_.cells.cell_words;
            NO_UNROLL
            for (uint32_t i = 0; i < table_.count; ++i) add_together(i, groups, cell);
        }
        return alone;
    }

    PORTABLE static void add(uint64_t* word, uint64_t amount) {
        if (amount != 0) atomic::add<kThreads>(word, amount);
    }

    PORTABLE static void raise(uint64_t* word, uint64_t value) {
        if (atomic::peek(word) < value) atomic::raise_to<kThreads>(word, value);
    }

    PORTABLE static void flag(uint64_t* word, uint64_t flags) {
        if ((flags & ~atomic::peek(word)) != 0) atomic::set_bits<kThreads>(word, flags);
    }

    PORTABLE static void add_bits(Accumulator accumulator, uint64_t bits, uint64_t* word) {
        accumulator.kind == Accumulator::kUnion ? flag(word, bits) : atomic::flip_bits<kThreads>(word, bits);
    }

    PORTABLE static void ask(uint64_t* need, uint64_t value) {
        if (atomic::peek(need) < value) atomic::raise_to<kPooled>(need, value);
    }

    PORTABLE Value input(Accumulator accumulator, uint32_t row) {
        const Value value = batch_.registers.read(accumulator.operand, row);
        is_unsure_ |= value.is_undecided();
        return value;
    }

    // For the accumulators of one word.
    PORTABLE static uint64_t word_of(Accumulator accumulator, Value value) {
        if (!value.is_present()) return 0;
        return accumulator.kind == Accumulator::kCount ? 1 : value.low ^ accumulator.bias();
    }

    // Nearly every decimal is such, and the sum of a batch of them fits 64 bits. One of a lower scale is most often the
    // zero of a CASE.
    PORTABLE static bool is_plain(Accumulator accumulator, Value value) {
        constexpr uint32_t kMostZeros = 9;
        const uint32_t zeros = accumulator.base - value.tag;
        const int bits = zeros == 0 ? 55 : 25;
        return zeros <= kMostZeros && value.high == 0 && value.low >> bits == value.low >> 63;
    }

    PORTABLE static int64_t plain_units(Accumulator accumulator, Value value) {
        return value.tag == accumulator.base ? value.low : value.low * small_power_of_ten(accumulator.base - value.tag);
    }

    // In signed halves, so that a small number of either sign takes one update.
    PORTABLE static void add_units(uint64_t flags, int64_t units, uint64_t* words) {
        const int64_t lower = static_cast<int32_t>(units);
        flag(words, flags);
        add(words + 1, lower);
        add(words + 2, (units - lower) >> 32);
    }

    PORTABLE Addend decimal_addend(uint32_t index, Decimal number) {
        const Accumulator accumulator = table_.accumulators[index];
        const uint64_t flags = uint64_t{1} << number.scale;
        if (number.is_special()) return {flags};
        if (number.scale > accumulator.base) {
            ask(&table_.needs[index].highest, number.scale + 1);
            return {};
        }
        const Maybe<int128_t> units = units_at(number, accumulator.base);
        is_unsure_ |= !units.is_present();
        return {flags, 0, Accumulator::kDecimalLimbs, magnitude(units.value), units.value < 0};
    }

    // With larger values than these, PostgreSQL's own sum or average may overflow on the way.
    PORTABLE Addend float_addend(uint32_t index, int64_t bits) {
        constexpr double kLargest = 1e28;
        const Accumulator accumulator = table_.accumulators[index];
        const auto number = bits_as<double>(bits);
        const uint64_t flags = Accumulator::kAny | (bits == INT64_MIN ? 0 : Accumulator::kNotMinusZero);
        if (is_nan(number)) return {flags | Accumulator::kHasNan};
        if (is_infinite(number))
            return {flags | (bits < 0 ? Accumulator::kHasMinusInfinity : Accumulator::kHasPlusInfinity)};
        if (number == 0) return {flags};
        is_unsure_ |= fabs(number) > kLargest;
        const auto exponent = static_cast<uint32_t>(bits >> 52) & 0x7FF;
        const uint64_t mantissa = (bits & ((int64_t{1} << 52) - 1)) | (exponent != 0 ? int64_t{1} << 52 : 0);
        const uint32_t place = greater(exponent, 1U) - 1;
        const uint32_t limb = place / 32;
        if (limb < accumulator.base || limb + 3 > accumulator.base + accumulator.limbs) {
            ask(&table_.needs[index].highest, limb + 3);
            ask(&table_.needs[index].lowest_limb, Accumulator::kFloatLimbs - limb);
            return {};
        }
        const uint32_t first = limb - accumulator.base;
        return {flags, first, first + 3, static_cast<uint128_t>(mantissa) << (place % 32), bits < 0};
    }

    PORTABLE Addend addend(uint32_t index, Value value) {
        if (!value.is_present()) return {};
        return table_.accumulators[index].kind == Accumulator::kFloatSum
                   ? float_addend(index, value.low)
                   : decimal_addend(index, unpack<Decimal>(value));
    }

    PORTABLE void add_alone(uint32_t index, uint32_t row, uint64_t* cell) {
        const Accumulator accumulator = table_.accumulators[index];
        const Value value = input(accumulator, row);
        if (!value.is_present()) return;
        uint64_t* words = cell + accumulator.word;
        if (accumulator.kind <= Accumulator::kSum) return add(words, word_of(accumulator, value));
        if (accumulator.kind <= Accumulator::kGreatest) return raise(words, word_of(accumulator, value));
        if (accumulator.kind == Accumulator::kDecimalSum && is_plain(accumulator, value))
            return add_units(uint64_t{1} << value.tag, plain_units(accumulator, value), words);
        if (accumulator.kind <= Accumulator::kParity) return add_bits(accumulator, word_of(accumulator, value), words);
        const Addend own = addend(index, value);
        flag(words, own.flags);
        NO_UNROLL
        for (uint32_t limb = own.first; limb < own.end; ++limb) add(words + 1 + limb, own.limb(limb));
    }

    // Every lane calls these two, with the cell whose totals it gets.
    PORTABLE void add_together(uint32_t index, const CommonGroups& groups, uint64_t* cell) {
        const Accumulator accumulator = table_.accumulators[index];
        uint64_t* words = cell + accumulator.word;
        if (accumulator.kind == Accumulator::kCount && accumulator.operand >= kMaxRegisters) {
            if (groups.writes()) add(words, word_of(accumulator, input(accumulator, 0)) * groups.own_rows());
            return;
        }
        if (accumulator.kind == Accumulator::kFirst) {
            warp::sync();  // for the first lane's row
            const uint64_t earliest = word_of(accumulator, input(accumulator, 0));
            if (!warp::any(groups.writes() && atomic::read(words) < earliest)) return;
        }
        if (accumulator.bias() != 0) {
            const uint64_t best =
                groups.combine([&](uint32_t row) { return word_of(accumulator, input(accumulator, row)); },
                               [](uint64_t a, uint64_t b) { return greater(a, b); });
            if (groups.writes()) atomic::raise_to<kThreads>(words, best);
            return;
        }
        if (accumulator.kind == Accumulator::kFloatSum) return add_limbs_together(index, groups, words);
        if (accumulator.kind == Accumulator::kUnion || accumulator.kind == Accumulator::kParity) {
            const uint64_t bits =
                groups.combine([&](uint32_t row) { return word_of(accumulator, input(accumulator, row)); },
                               [&](uint64_t a, uint64_t b) { return folded(accumulator.fold(), a, b); });
            if (groups.writes()) add_bits(accumulator, bits, words);
            return;
        }
        if (accumulator.kind == Accumulator::kDecimalSum) return add_decimals_together(index, groups, words);
        const uint64_t total = groups.sum([&](uint32_t row) { return word_of(accumulator, input(accumulator, row)); });
        if (groups.writes()) add(words, total);
    }

    PORTABLE void add_decimals_together(uint32_t index, const CommonGroups& groups, uint64_t* words) {
        const Accumulator accumulator = table_.accumulators[index];
        bool are_plain = true;
        bool are_alike = true;
        const uint64_t total = groups.sum([&](uint32_t row) -> uint64_t {
            const Value value = input(accumulator, row);
            are_alike = are_alike && value.tag == accumulator.base;
            if (is_plain(accumulator, value)) return plain_units(accumulator, value);
            are_plain = are_plain && !value.is_present();
            return 0;
        });
        if (warp::any(!are_plain)) return add_limbs_together(index, groups, words);
        const auto flag_of = [&](uint32_t row) {
            const Value value = input(accumulator, row);
            return value.is_present() ? uint64_t{1} << value.tag : 0;
        };
        const uint64_t flags = warp::any(!are_alike)
                                   ? groups.combine(flag_of, [](uint64_t a, uint64_t b) { return a | b; })
                                   : uint64_t{1} << accumulator.base;
        if (groups.writes()) add_units(flags, static_cast<int64_t>(total), words);
    }

    PORTABLE void add_limbs_together(uint32_t index, const CommonGroups& groups, uint64_t* words) {
        const Accumulator accumulator = table_.accumulators[index];
        uint32_t first = UINT32_MAX;
        uint32_t end = 0;
        const auto flags_of = [&](uint32_t row) {
            const Addend own = addend(index, input(accumulator, row));
            first = own.end != 0 ? lesser(first, own.first) : first;
            end = greater(end, own.end);
            return own.flags;
        };
        const uint64_t flags = groups.combine(flags_of, [](uint64_t a, uint64_t b) { return a | b; });
        if (groups.writes()) flag(words, flags);
        first = warp::reduce(first, [](uint32_t a, uint32_t b) { return lesser(a, b); });
        end = warp::reduce(end, [](uint32_t a, uint32_t b) { return greater(a, b); });
        NO_UNROLL
        for (uint32_t limb = first; limb < end; ++limb) {
            const uint64_t total =
                groups.sum([&](uint32_t row) { return addend(index, input(accumulator, row)).limb(limb); });
            if (groups.writes()) add(words + 1 + limb, total);
        }
    }

    const Accumulation& table_;
    const Batch& batch_;
    uint8_t cell_operand_;
    uint64_t* replica_;
    bool is_unsure_ = false;
};

// Every lane calls it. A thread of the host that has a replica to itself needs no atomic operations.
PORTABLE bool accumulate(const Accumulation& table, const Batch& batch, uint8_t cell_operand, Worker worker) {
    if constexpr (warp::kLanes == 1) {
        if (worker.count <= table.cells.replicas)
            return GroupAdder<false>(table, batch, cell_operand, worker.index).run();
    }
    return GroupAdder<kPooled>(table, batch, cell_operand, worker.index).run();
}

}  // namespace pg_gpu
