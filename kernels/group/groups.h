// Partial aggregation: a hash table of groups, which the evaluating kernel fills and another kernel writes out.
//
// Rows are in one group only if their keys have the same bits and their inputs the same tags. That is finer than
// SQL's grouping, and PostgreSQL merges the rest. It means that within a group an input is always NULL, or always
// NaN, or always of one scale, so a sum is plain integer addition and a count is the group's own.
//
// A lane reads a record that another wrote only after acquiring it. Doing so for each row would be slow, so a warp now
// and then acquires all records so far at once, and remembers how far they reach.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/expression/registers.h"

namespace pg_gpu {

constexpr uint32_t kMaxGroupInputs = kMaxRegisters;
constexpr uint32_t kMaxAccumulators = 64;

// Aligned, so that a GPU reads it in one load.
struct alignas(4) GroupInput {
    enum Kind : uint8_t {
        kKey,
        kWideKey,
        kBytesKey,
        kPresence,    // only its tag matters
        kIntegerSum,  // two accumulators, for 32 bits each, so that no carry is needed
        kDecimalSum,  // three
        kFloatSum,
        kLeastInteger,
        kGreatestInteger,
        kLeastDecimal,
        kGreatestDecimal,
        kLeastFloat,
        kGreatestFloat,
    };

    uint8_t operand;
    Kind kind;
    uint8_t accumulator;  // the first

    [[nodiscard]] PORTABLE uint32_t accumulator_count() const {
        return kind <= kPresence ? 0 : kind == kIntegerSum ? 2 : kind == kDecimalSum ? 3 : 1;
    }
    [[nodiscard]] PORTABLE bool is_extreme() const { return kind >= kLeastInteger; }

    [[nodiscard]] PORTABLE bool is_long_string(int64_t key_high) const {
        return kind == kBytesKey && static_cast<uint32_t>(key_high) > sizeof(int64_t);
    }

    // An extreme is kept as a maximum that starts at zero.
    [[nodiscard]] PORTABLE uint64_t extreme_bias() const {
        const uint64_t sign = uint64_t{1} << 63;
        return (kind - kLeastInteger) % 2 == 0 ? ~sign : sign;
    }
};

constexpr uint8_t kNegativeZeroDetail = 1;  // in the tag of a float that is summed

// The keys come first. Accumulator 0 counts rows.
struct Grouping {
    uint32_t input_count;
    uint32_t key_count;
    uint32_t accumulator_count;
    GroupInput inputs[kMaxGroupInputs];

    [[nodiscard]] PORTABLE uint32_t tag_words() const { return divide_up(input_count, 8U); }
    // A record is its size and number, the inputs' tags, the keys, and their long strings. A string key's `low` is
    // the string, or a long one's offset in the record. The result has each group's accumulators and then its record.
    [[nodiscard]] PORTABLE uint32_t keys_offset() const { return 8 + 8 * tag_words(); }
    [[nodiscard]] PORTABLE uint32_t strings_offset() const { return keys_offset() + 16 * key_count; }
};

struct GroupRecord {
    uint32_t size;
    uint32_t number;
};

// It starts as zeros, and is also the header of the result.
struct GroupTotals {
    uint64_t claimed;   // groups in the high half and result bytes in the low
    uint64_t accepted;  // the same, without those that did not fit
    uint32_t record_lines;
    uint32_t finished_lines;  // of those, the ones that have been written or given up
    uint32_t overflowed;
    uint32_t unused;

    [[nodiscard]] PORTABLE uint32_t groups() const { return static_cast<uint32_t>(accepted >> 32); }
    [[nodiscard]] PORTABLE uint32_t bytes() const { return static_cast<uint32_t>(accepted); }
};

// A record has cache lines to itself, so that most are read in one request.
constexpr uint32_t kRecordLineBytes = 128;

// So that GroupTotals can count, in 32 bits, these and the bytes that every lane claims before it learns of an
// overflow.
constexpr size_t kMaxGroupResultBytes = size_t{256} << 20;

struct GroupTable {
    struct Place {
        uint32_t line;
        uint32_t result_offset;
    };

    GroupTotals* totals;
    uint64_t* buckets;
    uint64_t* accumulators;
    uint64_t* hot_accumulators;  // the first groups have several copies of each, so that updates seldom collide
    Place* places;               // of each group
    uint8_t* records;
    uint8_t* result;  // on the host
    uint32_t bucket_mask;
    uint32_t capacity;
    uint32_t hot_groups;
    uint32_t replicas;  // a power of two
    uint32_t line_capacity;
    uint32_t result_bytes;  // after the header
};

// Returns a line below which the lane may now read every record. It is 0 if some record is being written.
PORTABLE uint32_t acquire_records(const GroupTable& table) {
    const uint32_t finished = atomic::acquire(&table.totals->finished_lines);
    return finished == atomic::read(&table.totals->record_lines) ? finished : 0;
}

// One row's way into the table.
class GroupedRow {
public:
    // `acquired_lines` is a result of acquire_records, or 0.
    PORTABLE GroupedRow(const GroupTable& table, const Grouping& grouping, const RegisterFile& registers, uint32_t row,
                        uint32_t acquired_lines)
        : table_(table), grouping_(grouping), registers_(registers), row_(row), acquired_lines_(acquired_lines) {}

    // After `add`: whether it met a record that the warp has not acquired.
    [[nodiscard]] PORTABLE bool met_new_record() const { return met_new_record_; }

    // Returns false if the host must take the row. `replica` spreads the first groups' updates over memory.
    PORTABLE bool add(uint32_t replica) {
        if (!read_inputs()) return false;
        const GroupRecord* record = find_group();
        if (record == nullptr) return false;
        const bool is_hot = record->number < table_.hot_groups;
        const uint32_t stride = is_hot ? table_.replicas : 1;
        uint64_t* cells = (is_hot ? table_.hot_accumulators + replica : table_.accumulators) +
                          size_t{record->number} * grouping_.accumulator_count * stride;
        atomic::add(cells, uint64_t{1});
        NO_UNROLL
        for (uint32_t i = grouping_.key_count; i < grouping_.input_count; ++i) {
            const GroupInput input = grouping_.inputs[i];
            const Value value = registers_.read(input.operand, row_);
            if (value.is_present()) accumulate(input, value, cells + size_t{input.accumulator} * stride, stride);
        }
        return true;
    }

private:
    static constexpr uint64_t kBusyBucket = 1;  // otherwise a bucket has the hash in its high half, and a line plus 2

    // As a record holds it, except that a long string stays where it is.
    PORTABLE static Value key_of(GroupInput input, Value value) {
        if (!value.is_present()) return {};
        if (input.kind != GroupInput::kBytesKey) return {value.low, input.kind == GroupInput::kKey ? 0 : value.high, 0};
        const Bytes text = unpack<Bytes>(value);
        if (input.is_long_string(text.size)) return pack(text);
        return {text.size == 0 ? 0 : static_cast<int64_t>(word_at(text, 0)), text.size, 0};
    }
    [[nodiscard]] PORTABLE Value key(GroupInput input) const {
        return key_of(input, registers_.read(input.operand, row_));
    }
    [[nodiscard]] PORTABLE uint64_t tag_word(uint32_t index) const {
        return index == 0 ? tags0_ : index == 1 ? tags1_ : tags2_;
    }

    // Floats that are this large could overflow, or make PostgreSQL's average raise.
    PORTABLE static bool can_accumulate(GroupInput::Kind kind, Value value) {
        if (kind == GroupInput::kFloatSum) return fabs(unpack<double>(value)) < 1e25;
        if (value.high == 0) return true;
        if (kind == GroupInput::kDecimalSum) return value.high >= -(int64_t{1} << 30) && value.high < int64_t{1} << 30;
        return kind != GroupInput::kLeastDecimal && kind != GroupInput::kGreatestDecimal;
    }

    // It goes backwards, so that each tag is shifted into its word.
    PORTABLE bool read_inputs() {
        uint64_t hash = 0;
        NO_UNROLL
        for (uint32_t i = grouping_.input_count; i-- > 0;) {
            const GroupInput input = grouping_.inputs[i];
            const Value value = registers_.read(input.operand, row_);
            uint8_t tag = value.tag;
            if (!value.is_present()) {
                if (value.is_undecided()) return false;
                tag = kNullTag;
            } else if (input.kind < GroupInput::kPresence) {
                const Value own = key_of(input, value);
                hash = mix_hash(hash + own.high,
                                input.is_long_string(own.high) ? hash_bytes(unpack<Bytes>(own)) : own.low);
            } else {
                if (!can_accumulate(input.kind, value)) return false;
                if (input.kind == GroupInput::kFloatSum && value.low == INT64_MIN) tag = kNegativeZeroDetail;
            }
            tags0_ = tags0_ << 8 | tag;
            if (i == 16) tags2_ = tags0_;
            if (i == 8) tags1_ = tags0_;
        }
        hash_ = finish_hash(mix_hash(hash, tags0_ + 3 * tags1_ + 5 * tags2_));
        return true;
    }

    [[nodiscard]] PORTABLE bool matches(const GroupRecord* record) const {
        const auto* tags = at_offset<uint64_t>(record, sizeof(GroupRecord));
        const uint32_t words = grouping_.tag_words();
        if (words > 0 && tags[0] != tags0_) return false;
        if (words > 1 && (tags[1] != tags1_ || (words > 2 && tags[2] != tags2_))) return false;
        const auto* stored = at_offset<int64_t>(record, grouping_.keys_offset());
        NO_UNROLL
        for (uint32_t i = 0; i < grouping_.key_count; ++i, stored += 2) {
            const GroupInput input = grouping_.inputs[i];
            const Value own = key(input);
            if (stored[1] != own.high) return false;
            if (input.is_long_string(own.high)) {
                const Bytes text = unpack<Bytes>(own);
                if (!same_bytes({at_offset<uint8_t>(record, stored[0]), text.size}, text)) return false;
            } else if (stored[0] != own.low) {
                return false;
            }
        }
        return true;
    }

    // Fills a bucket that this lane has made busy, and returns its new contents: 0 if there is no room.
    [[nodiscard]] PORTABLE uint64_t create_group(uint64_t* bucket) const {
        GroupTotals& totals = *table_.totals;
        uint64_t entry = 0;
        if (atomic::read(&totals.overflowed) == 0) {
            const uint32_t size = record_size();
            const uint32_t lines = divide_up(size, kRecordLineBytes);
            const uint32_t line = atomic::add(&totals.record_lines, lines);
            if (write_record(size, line, lines)) entry = uint64_t{hash_} << 32 | (line + 2);
            atomic::release_adding(&totals.finished_lines, lines);
        }
        atomic::release(bucket, entry);
        return entry;
    }

    [[nodiscard]] PORTABLE uint32_t record_size() const {
        uint32_t size = grouping_.strings_offset();
        NO_UNROLL
        for (uint32_t i = 0; i < grouping_.key_count; ++i) {
            const int64_t high = key(grouping_.inputs[i]).high;
            if (grouping_.inputs[i].is_long_string(high)) size += static_cast<uint32_t>(high);
        }
        return align_up(size, 8U);
    }

    // Returns false if there is no room.
    [[nodiscard]] PORTABLE bool write_record(uint32_t size, uint32_t line, uint32_t lines) const {
        GroupTotals& totals = *table_.totals;
        // One counter for both, so that no claim can fit after one that did not.
        const uint64_t share = uint64_t{1} << 32 | (size + 8 * grouping_.accumulator_count);
        const uint64_t before =
            line + lines <= table_.line_capacity ? atomic::add(&totals.claimed, share) : UINT64_MAX - share;
        const auto number = static_cast<uint32_t>(before >> 32);
        if (number >= table_.capacity || static_cast<uint32_t>(before + share) > table_.result_bytes) {
            atomic::set_bits(&totals.overflowed, 1);
            return false;
        }
        atomic::raise_to(&totals.accepted, before + share);
        table_.places[number] = {line, static_cast<uint32_t>(before)};

        auto* record = at_offset<GroupRecord>(table_.records, size_t{line} * kRecordLineBytes);
        *record = {size, number};
        for (uint32_t i = 0; i < grouping_.tag_words(); ++i)
            at_offset<uint64_t>(record, sizeof(GroupRecord))[i] = tag_word(i);
        uint8_t* strings = at_offset<uint8_t>(record, grouping_.strings_offset());
        NO_UNROLL
        for (uint32_t i = 0; i < grouping_.key_count; ++i) {
            int64_t* stored = at_offset<int64_t>(record, grouping_.keys_offset()) + size_t{2} * i;
            const Value own = key(grouping_.inputs[i]);
            const bool is_long = grouping_.inputs[i].is_long_string(own.high);
            stored[0] = is_long ? address_of(strings) - address_of(record) : own.low;
            stored[1] = own.high;
            if (is_long) strings = append(strings, unpack<Bytes>(own));
        }
        return true;
    }

    PORTABLE static uint32_t line_of(uint64_t entry) { return static_cast<uint32_t>(entry) - 2; }

    // Returns the bucket's group, which this lane may then read. An empty bucket gets the row's, or stays 0 for lack of
    // room.
    [[nodiscard]] PORTABLE uint64_t occupy(uint64_t* bucket) {
        uint64_t entry = atomic::peek(bucket);  // a bucket that has a group never changes
        if (line_of(entry) < acquired_lines_) return entry;
        met_new_record_ = true;
        // At the start every lane gets here at once. A warp's reads of one word are a single request, but its changes
        // are not.
        for (;;) {
            entry = atomic::read(bucket);
            if (entry > kBusyBucket) return atomic::acquire(bucket);
            if (entry == 0 && warp::is_first_with(bucket) &&
                atomic::compare_and_swap(bucket, uint64_t{0}, kBusyBucket) == 0)
                return create_group(bucket);
        }
    }

    // The table has twice as many buckets as it may have groups, so only keys that were made to collide take many
    // probes.
    [[nodiscard]] PORTABLE const GroupRecord* find_group() {
        constexpr uint32_t kMaxProbes = 128;
        NO_UNROLL
        for (uint32_t probe = 0; probe < kMaxProbes; ++probe) {
            const uint64_t entry = occupy(&table_.buckets[(hash_ + probe) & table_.bucket_mask]);
            if (entry == 0) break;
            const auto* record = at_offset<GroupRecord>(table_.records, size_t{line_of(entry)} * kRecordLineBytes);
            if (entry >> 32 == hash_ && matches(record)) return record;
        }
        return nullptr;
    }

    PORTABLE static void accumulate(GroupInput input, Value value, uint64_t* cell, uint32_t stride) {
        if (input.is_extreme()) {
            const int64_t order =
                input.kind >= GroupInput::kLeastFloat ? FloatKey<int64_t>::from_bits(value.low) : value.low;
            const uint64_t biased = order ^ input.extreme_bias();
            if (atomic::peek(cell) < biased) atomic::raise_to(cell, biased);
        } else if (input.kind == GroupInput::kFloatSum) {
            atomic::add_float(cell, unpack<double>(value));
        } else if (input.kind != GroupInput::kPresence) {
            // Signed limbs, so that a small number of either sign takes one update.
            const int64_t first = static_cast<int32_t>(value.low);
            const int64_t second = (value.low >> 32) + (first < 0 ? 1 : 0);
            atomic::add(cell, static_cast<uint64_t>(first));
            if (second != 0) atomic::add(cell + stride, static_cast<uint64_t>(second));
            if (input.kind == GroupInput::kDecimalSum && value.high != 0)
                atomic::add(cell + size_t{2} * stride, static_cast<uint64_t>(value.low < 0 ? -value.high : value.high));
        }
    }

    const GroupTable& table_;
    const Grouping& grouping_;
    const RegisterFile& registers_;
    uint32_t row_;
    uint32_t acquired_lines_;
    bool met_new_record_ = false;
    uint64_t tags0_ = 0;  // not an array, which a GPU would keep in memory
    uint64_t tags1_ = 0;
    uint64_t tags2_ = 0;
    uint32_t hash_ = 0;
};

PORTABLE const Grouping& grouping_of(const Program& program) {
    return *at_offset<Grouping>(&program, program.grouping);
}

// Every lane calls it.
PORTABLE void fold_replicas(const GroupTable& table, const Grouping& grouping, uint32_t number) {
    const auto fold = [&](uint32_t accumulator, auto combine) {
        const size_t index = size_t{number} * grouping.accumulator_count + accumulator;
        uint64_t total = 0;
        for (uint32_t i = warp::lane(); i < table.replicas; i += warp::kLanes) {
            total = combine(total, table.hot_accumulators[index * table.replicas + i]);
        }
        total = warp::reduce(total, combine);
        if (warp::lane() == 0) table.accumulators[index] = total;
    };
    const auto sum = [](uint64_t a, uint64_t b) { return a + b; };
    fold(0, sum);
    for (uint32_t i = grouping.key_count; i < grouping.input_count; ++i) {
        const GroupInput input = grouping.inputs[i];
        if (input.is_extreme()) {
            fold(input.accumulator, [](uint64_t a, uint64_t b) { return greater(a, b); });
        } else if (input.kind == GroupInput::kFloatSum) {
            fold(input.accumulator,
                 [](uint64_t a, uint64_t b) { return bits_as<uint64_t>(bits_as<double>(a) + bits_as<double>(b)); });
        } else {
            for (uint32_t limb = 0; limb < input.accumulator_count(); ++limb) fold(input.accumulator + limb, sum);
        }
    }
    warp::sync();
}

struct CollectGroupsTask {
    static constexpr const char* kName = "collect_groups";

    GroupTable groups;
    const Program* program;
};

// A warp takes a group, and writes it straight to the host.
PORTABLE void run_kernel(const CollectGroupsTask& task, const Pacing& pacing, Worker worker) {
    const GroupTable& table = task.groups;
    const Grouping& grouping = grouping_of(*task.program);
    if (worker.index == 0 && warp::lane() == 0) *reinterpret_cast<GroupTotals*>(table.result) = *table.totals;
    for_each_item(pacing, worker, table.totals->groups(), [&](uint32_t number) {
        if (number < table.hot_groups) fold_replicas(table, grouping, number);
        const GroupTable::Place place = table.places[number];
        const auto* record = at_offset<uint64_t>(table.records, size_t{place.line} * kRecordLineBytes);
        const uint32_t counters = grouping.accumulator_count;
        auto* out = at_offset<uint64_t>(table.result, sizeof(GroupTotals) + place.result_offset);
        for (uint32_t i = warp::lane(); i < counters + reinterpret_cast<const GroupRecord*>(record)->size / 8;
             i += warp::kLanes) {
            out[i] = i < counters ? table.accumulators[size_t{number} * counters + i] : record[i - counters];
        }
    });
}

}  // namespace pg_gpu
