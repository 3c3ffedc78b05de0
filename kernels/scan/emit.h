// The kernels that turn a resident chunk's bitmap into a row set: one finds each tile's place, one writes the rows,
// and one moves what was written to the host. If the rows do not fit, only the header is valid.
#pragma once

#include "kernels/scan/deform.h"
#include "kernels/scan/select.h"
#include "kernels/values/bytes.h"
#include "kernels/values/numeric_format.h"

namespace pg_gpu {

constexpr uint32_t kEmitSharedBytes = kTileRows * sizeof(uint16_t);

// A warp takes a part, and a lane a tile.
PORTABLE void count_kernel(const Job& job, Worker worker) {
    for (uint32_t part = worker.index; part < job.part_count; part += worker.count) {
        const uint32_t end = part + 1 < job.part_count ? job.first_tiles[part + 1] : job.tile_count;
        uint32_t total = 0;
        for (uint32_t first = job.first_tiles[part]; first < end; first += warp::kLanes) {
            const uint32_t tile = first + warp::lane();
            uint32_t count = 0;
            if (tile < end) {
                const auto* words = reinterpret_cast<const WideWord*>(job.selected + size_t{tile} * kTileWords);
                UNROLL
                for (uint32_t i = 0; i < kTileWords / 4; ++i) {
                    const WideWord word = words[i];
                    count += count_bits(word.halves[0]) + count_bits(word.halves[1]);
                }
            }
            const auto place = warp::prefix_sum(count);
            if (tile < end) job.tile_runs[tile] = {total + place.before, count};
            total += place.total;
        }
        if (warp::lane() == 0) {
            const uint32_t start = total == 0 ? 0 : atomic::add(&job.totals->rows, total);
            at_offset<RowRun>(job.result, sizeof(RowSetHeader))[part] = {start, total};
        }
    }
}

PORTABLE size_t values_offset(const Job& job) {
    return RowSetLayout(job.part_count, job.totals->rows).values(job.output_count);
}

// Room among a row set's values, in whole words.
struct ValueRoom {
    uint32_t offset;
    uint64_t* words;  // null if there is nothing to write, or no room

    // Every lane calls it.
    PORTABLE static ValueRoom claim(const Job& job, size_t values, uint32_t bytes) {
        // Once it has overflowed the count only has to stay too large, and must not wrap.
        const uint32_t size = atomic::read(&job.totals->value_bytes) > (1U << 30) ? 0 : align_up(bytes, 8U);
        const uint32_t offset = claim_together(&job.totals->value_bytes, size);
        const bool fits = size != 0 && values + offset + size <= job.result_bytes;
        return {offset, fits ? at_offset<uint64_t>(job.result, values + offset) : nullptr};
    }
};

PORTABLE uint32_t emit_string(const Job& job, size_t values, Value value, Storage storage) {
    const Bytes text = value.is_present() ? unpack<Bytes>(value) : Bytes{};
    const bool is_short = has_short_header(text.size, value.tag);
    const uint32_t header = !value.is_present() || storage == Storage::kFixedBytes ? 0 : is_short ? 1 : 4;
    const uint32_t size = header + text.size;
    const ValueRoom room = ValueRoom::claim(job, values, size);
    if (room.words == nullptr) return room.offset;
    // A word at a time, since a few warps may have all the rows, and each store waits for its load.
    uint64_t* target = room.words;
    const uint64_t length = header == 0 ? 0 : header == 1 ? size << 1 | 1 : size << 2;
    *target++ = length | (text.size > 0 ? word_at(text, 0) << (8 * header) : 0);
    for (uint32_t position = 8 - header; position < text.size; position += 8) *target++ = word_at(text, position);
    return room.offset;
}

PORTABLE uint32_t emit_decimal(const Job& job, size_t values, Value value) {
    uint64_t words[divide_up(1 + kMaxStoredDecimalBytes, 8U)] = {};
    auto* bytes = reinterpret_cast<uint8_t*>(words);
    const uint32_t size = value.is_present() ? 1 + write_numeric(unpack<Decimal>(value), bytes + 1) : 0;
    bytes[0] = static_cast<uint8_t>(size << 1 | 1);
    const ValueRoom room = ValueRoom::claim(job, values, size);
    for (uint32_t i = 0; room.words != nullptr && 8 * i < size; ++i) room.words[i] = words[i];
    return room.offset;
}

PORTABLE uint32_t emit_pair(const Job& job, size_t values, Value value) {
    const ValueRoom room = ValueRoom::claim(job, values, value.is_present() ? 2 * sizeof(int64_t) : 0);
    if (room.words != nullptr) {
        room.words[0] = value.low;
        room.words[1] = value.high;
    }
    return room.offset;
}

// Every lane calls it.
PORTABLE int64_t emit_datum(const Job& job, size_t values, Value value, Storage storage) {
    if (storage == Storage::kInteger) return value.low;
    if (storage == Storage::kFloat4) return FloatKey<int32_t>::to_bits(value.low);
    if (storage == Storage::kFloat8) return FloatKey<int64_t>::to_bits(value.low);
    if (storage == Storage::kDecimal) return emit_decimal(job, values, value);
    if (storage == Storage::kPair) return emit_pair(job, values, value);
    return emit_string(job, values, value, storage);
}

PORTABLE void emit_kernel(const Job& job, Worker worker) {
    const RowSetLayout layout(job.part_count, job.totals->rows);
    const size_t values = layout.values(job.output_count);
    if (layout.rows == 0 || values > job.result_bytes) return;
    auto* rows = reinterpret_cast<uint16_t*>(worker.shared);
    for (uint32_t index = worker.index; index < job.tile_count; index += worker.count) {
        const RowRun run = job.tile_runs[index];
        if (run.count == 0) continue;
        const Tile tile = Tile::of(job, index);
        const uint32_t start =
            at_offset<RowRun>(job.result, sizeof(RowSetHeader))[tile.part - job.parts].first + run.first;
        TileMask::load(job.selected, index).list(rows, [](uint32_t held, uint32_t bit) {
            return static_cast<uint16_t>(TileMask::position(held) * 32 + bit);
        });
        for (uint32_t first = 0; first < run.count; first += warp::kLanes) {
            const bool is_row = first + warp::lane() < run.count;
            const uint32_t in_tile = rows[is_row ? first + warp::lane() : 0];
            const uint32_t row = tile.first_row + in_tile;
            const uint32_t out = start + first + warp::lane();
            uint16_t flags =
                (job.undecided[index * kTileWords + in_tile / 32] >> (in_tile % 32)) & RowPlace::kUndecided;
            for (uint32_t i = 0; i < job.output_count; ++i) {
                const Value value = is_row ? tile.column(job, job.outputs[i])[row] : absent(null);
                if (value.is_undecided()) flags |= RowPlace::kIncomplete;
                const int64_t datum = emit_datum(job, values, value, job.storages[job.outputs[i]]);
                if (!is_row) continue;
                at_offset<int64_t>(job.result, layout.datums(i))[out] = datum;
                job.result[layout.nulls(i) + out] = value.is_present() ? 0 : 1;
            }
            const uint32_t locator = tile.segment->locators[row];
            if (is_row) {
                at_offset<RowPlace>(job.result, layout.places)[out] = {tile.segment->blocks[page_of(locator)],
                                                                       static_cast<uint16_t>(item_of(locator)), flags};
            }
        }
        warp::sync();
    }
}

// Only the device knows how much there is, so it writes to the host itself instead of waiting to be asked.
PORTABLE void deliver_kernel(const Job& job, Worker worker) {
    const size_t used = values_offset(job) + job.totals->value_bytes;
    const bool has_rows = job.totals->rows != 0 && used <= job.result_bytes;
    const size_t words = has_rows && job.delivered != job.result ? divide_up(used, sizeof(uint64_t)) : 0;
    const uint32_t first = worker.index * warp::kLanes + warp::lane();
    if (first == 0) *reinterpret_cast<RowSetHeader*>(job.delivered) = *job.totals;
    static_assert(sizeof(RowSetHeader) == sizeof(uint64_t));
    for (size_t i = first; i < words; i += worker.count * warp::kLanes) {
        if (i > 0) reinterpret_cast<uint64_t*>(job.delivered)[i] = reinterpret_cast<const uint64_t*>(job.result)[i];
    }
}

}  // namespace pg_gpu
