// The kernels that keep a streamed chunk's columns: one measures them, and, once the service has chosen their
// widths and found them memory, the other packs them. A worker takes a slice of one column's rows.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/scan/heap_pages.h"
#include "kernels/tables/tiles.h"
#include "kernels/values/bytes.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

constexpr uint32_t kSliceRows = 256;

// The range of some integers. Both ends are kept as maximums, so that all zeros means that there are none.
struct Extremes {
    uint64_t raised_maximum;
    uint64_t inverted_minimum;

    static constexpr uint64_t kSign = uint64_t{1} << 63;

    PORTABLE void include(int64_t value) {
        raised_maximum = greater(raised_maximum, value ^ kSign);
        inverted_minimum = greater(inverted_minimum, ~(value ^ kSign));
    }
    PORTABLE void merge_warp_into(Extremes& shared) const {
        const auto larger = [](uint64_t a, uint64_t b) { return greater(a, b); };
        const Extremes all{warp::reduce(raised_maximum, larger), warp::reduce(inverted_minimum, larger)};
        if (warp::lane() != 0) return;
        atomic::raise_to(&shared.raised_maximum, all.raised_maximum);
        atomic::raise_to(&shared.inverted_minimum, all.inverted_minimum);
    }
    [[nodiscard]] PORTABLE bool is_empty() const { return (raised_maximum | inverted_minimum) == 0; }
    [[nodiscard]] PORTABLE int64_t minimum() const {
        return is_empty() ? 0 : static_cast<int64_t>(~inverted_minimum ^ kSign);
    }
    [[nodiscard]] PORTABLE int64_t maximum() const {
        return is_empty() ? 0 : static_cast<int64_t>(raised_maximum ^ kSign);
    }
};

// Starts as zeros. `low` and `high` cover only the values that are present or oversized.
struct Measurement {
    Extremes low;
    Extremes high;
    Extremes tag;
    uint32_t bytes;
    uint32_t distinct;  // above Dictionary::kMaxEntries, the rest of the dictionary means nothing
    uint32_t distinct_bytes;
    uint32_t packed_bytes;  // the packing kernel's cursor
};

// The distinct strings of one column, while they are being found. Followed by each row's bucket.
struct Dictionary {
    static constexpr uint32_t kMaxEntries = 4096;
    static constexpr uint32_t kBuckets = 4 * kMaxEntries;

    uint32_t first_rows[kBuckets];  // plus one; the measuring kernel needs them zero
    uint16_t codes[kBuckets];

    [[nodiscard]] PORTABLE uint16_t* row_buckets() { return at_offset<uint16_t>(this, sizeof(Dictionary)); }
    PORTABLE static size_t bytes(uint32_t rows) {
        return align_up(sizeof(Dictionary) + rows * sizeof(uint16_t), size_t{256});
    }
};

struct FreshColumn {
    Storage storage;
    ColumnPosition position;  // that it gets when it is packed
    uint16_t dictionary;      // if it holds bytes. The service numbers them
};

// A streamed chunk's columns, as they have been deformed. They may be more than one scan can read.
struct FreshColumns {
    const Segment* segment;  // which has them in order
    uint32_t rows;
    uint32_t count;
    const FreshColumn* columns;
    Measurement* measurements;
    uint8_t* dictionaries;

    [[nodiscard]] PORTABLE uint32_t slice_count() const { return divide_up(rows, kSliceRows) * count; }

    [[nodiscard]] PORTABLE Dictionary& dictionary_of(uint32_t column) const {
        return *at_offset<Dictionary>(dictionaries, columns[column].dictionary * Dictionary::bytes(rows));
    }
};

PORTABLE void enter_string(Dictionary& dictionary, Measurement& measurement, const Column& column, uint32_t row) {
    constexpr uint32_t kMaxProbes = 32;
    constexpr uint32_t kNoDictionary = 1U << 30;
    if (atomic::read(&measurement.distinct) > Dictionary::kMaxEntries) return;
    if (was_toasted(column[row])) return static_cast<void>(atomic::set_bits(&measurement.distinct, kNoDictionary));
    const Bytes text = unpack<Bytes>(column[row]);
    uint32_t bucket = finish_hash(hash_bytes(text));
    for (uint32_t probe = 0; probe < kMaxProbes; ++probe, ++bucket) {
        bucket %= Dictionary::kBuckets;
        uint32_t holder = atomic::read(&dictionary.first_rows[bucket]);
        if (holder == 0) holder = atomic::compare_and_swap(&dictionary.first_rows[bucket], 0, row + 1);
        if (holder == 0) {
            dictionary.codes[bucket] = static_cast<uint16_t>(atomic::add(&measurement.distinct, 1));
            atomic::add(&measurement.distinct_bytes, text.size);
        }
        if (holder == 0 || same_bytes(text, unpack<Bytes>(column[holder - 1]))) {
            dictionary.row_buckets()[row] = static_cast<uint16_t>(bucket);
            return;
        }
    }
    atomic::set_bits(&measurement.distinct, kNoDictionary);
}

// One lane does better with a tight loop for each plane. Fresh planes are eight bytes wide or absent, and tags one.
PORTABLE void measure_numbers(const Column& column, uint32_t first, uint32_t end, Measurement& own) {
    const uint8_t* tags = column.tag.data;
    const auto measure = [&](const Plane& plane, Extremes& range) {
        const auto* values = reinterpret_cast<const int64_t*>(plane.data);
        Extremes found{};
        for (uint32_t row = first; row < end && (values != nullptr || found.is_empty()); ++row) {
            if ((tags[row] & kStateMask) == 0) found.include(values != nullptr ? values[row] : 0);
        }
        range = found;
    };
    measure(column.low, own.low);
    measure(column.high, own.high);
    uint8_t least = UINT8_MAX;
    uint8_t most = 0;
    for (uint32_t row = first; row < end; ++row) {
        least = lesser(least, tags[row]);
        most = greater(most, tags[row]);
    }
    own.tag.include(least);
    own.tag.include(most);
}

PORTABLE void pack_numbers(const Column& column, const Column& to, uint32_t first, uint32_t end) {
    const uint8_t* tags = column.tag.data;
    const auto narrow = [&](const Plane& plane, const Plane target) {
        const auto* values = reinterpret_cast<const int64_t*>(plane.data);
        for (uint32_t row = first; row < end && target.width != 0; ++row)
            target.store(row, (tags[row] & kStateMask) == 0 ? values[row] : target.minimum);
    };
    narrow(column.low, to.low);
    narrow(column.high, to.high);
    const Plane target = to.tag;
    for (uint32_t row = first; row < end && target.width != 0; ++row) target.store(row, tags[row]);
}

PORTABLE bool takes_tight_loops(Storage storage) { return warp::kLanes == 1 && !holds_bytes(storage); }

struct MeasureTask {
    static constexpr const char* kName = "measure";

    FreshColumns fresh;
};

PORTABLE void run_kernel(const MeasureTask& task, const Pacing& pacing, Worker worker) {
    const FreshColumns& fresh = task.fresh;
    const uint32_t rows = fresh.rows;
    for_each_item(pacing, worker, fresh.slice_count(), [&](uint32_t work) {
        const uint32_t index = work % fresh.count;
        const uint32_t first = work / fresh.count * kSliceRows;
        const Column& column = fresh.segment->columns()[index];
        Measurement& shared = fresh.measurements[index];
        Dictionary* dictionary = holds_bytes(fresh.columns[index].storage) ? &fresh.dictionary_of(index) : nullptr;
        Measurement own{};
        const uint32_t end = lesser(first + kSliceRows, rows);
        const bool is_tight = takes_tight_loops(fresh.columns[index].storage);
        if (is_tight) measure_numbers(column, first, end, own);
        for (uint32_t row = first + warp::lane(); row < end && !is_tight; row += warp::kLanes) {
            const Value value = column[row];
            own.tag.include(value.tag);
            if (!has_bytes(value)) continue;
            own.low.include(value.low);
            own.high.include(value.high);
            if (dictionary == nullptr) continue;
            own.bytes += static_cast<uint32_t>(value.high);
            enter_string(*dictionary, shared, column, row);
        }
        own.low.merge_warp_into(shared.low);
        own.high.merge_warp_into(shared.high);
        own.tag.merge_warp_into(shared.tag);
        claim_together(&shared.bytes, own.bytes);
    });
}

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

// Every lane calls it, with `is_row` false past the last row. A string column's bytes start at `to.low.minimum`.
PORTABLE void pack_row(const FreshColumns& fresh, uint32_t index, const Column& to, uint32_t row, bool is_row) {
    Value value = is_row ? fresh.segment->columns()[index][row] : absent(null);
    if (is_row) to.tag.store(row, value.tag);
    uint32_t entry = row;
    bool stores_entry = is_row;
    if (to.has_dictionary) {
        Dictionary& dictionary = fresh.dictionary_of(index);
        const uint32_t bucket = value.is_present() ? dictionary.row_buckets()[row] : 0;
        entry = value.is_present() ? dictionary.codes[bucket] : 0;
        stores_entry = value.is_present() && dictionary.first_rows[bucket] == row + 1;
        if (is_row) to.code.store(row, entry);
    }
    if (holds_bytes(fresh.columns[index].storage)) {
        const Bytes text = stores_entry && has_bytes(value) ? unpack<Bytes>(value) : Bytes{};
        value.low = to.low.minimum + claim_together(&fresh.measurements[index].packed_bytes, text.size);
        copy_strings(reinterpret_cast<uint8_t*>(value.low), text);
    }
    if (!stores_entry) return;
    to.low.store(entry, has_bytes(value) ? value.low : to.low.minimum);
    to.high.store(entry, has_bytes(value) ? value.high : to.high.minimum);
}

struct PackTask {
    static constexpr const char* kName = "pack_columns";

    FreshColumns fresh;
    const StreamedPage* pages;
    uint32_t page_count;
    const Segment* packed;
};

PORTABLE void run_kernel(const PackTask& task, const Pacing& pacing, Worker worker) {
    const FreshColumns& fresh = task.fresh;
    const uint32_t rows = fresh.rows;
    const Segment& packed = *task.packed;
    const uint32_t stride = worker.count * warp::kLanes;
    for (uint32_t page = worker.index * warp::kLanes + warp::lane(); page < task.page_count; page += stride) {
        packed.blocks[page] = task.pages[page].block;
    }
    for (uint32_t row = worker.index * warp::kLanes + warp::lane(); row < rows; row += stride) {
        packed.locators[row] = fresh.segment->locators[row];
    }
    for_each_item(pacing, worker, fresh.slice_count(), [&](uint32_t work) {
        const uint32_t index = work % fresh.count;
        const uint32_t first = work / fresh.count * kSliceRows;
        const Column& to = packed.columns()[fresh.columns[index].position];
        const uint32_t end = lesser(first + kSliceRows, rows);
        if (takes_tight_loops(fresh.columns[index].storage))
            return pack_numbers(fresh.segment->columns()[index], to, first, end);
        for (uint32_t row = first; row < end; row += warp::kLanes) {
            pack_row(fresh, index, to, row + warp::lane(), row + warp::lane() < rows);
        }
    });
}

}  // namespace pg_gpu
