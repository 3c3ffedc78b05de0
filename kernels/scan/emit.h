// The kernels that turn a resident chunk's bitmap into a row set: one finds each tile's place, one writes the rows,
// and one moves what was written to the host. If the rows do not fit, only the header is valid.
#pragma once

#include "kernels/scan/row_set.h"
#include "kernels/scan/select.h"
#include "kernels/values/bytes.h"
#include "kernels/values/long_values.h"
#include "kernels/values/numeric_format.h"
#include "kernels/values/stored.h"
#include "kernels/values/symbols.h"

namespace pg_gpu {

constexpr uint32_t kEmitSharedBytes = kTileRows * sizeof(uint16_t);

// Where the row set is made.
struct RowSetBuffer {
    RowSetHeader* totals;  // starts as zeros
    uint8_t* start;
    size_t bytes;
    uint32_t part_count;
    uint32_t output_count;

    [[nodiscard]] PORTABLE RowSetLayout layout() const { return {part_count, totals->rows}; }
};

struct CountTask {
    static constexpr const char* kName = "count_rows";

    Tiles tiles;
    RowBitmaps bitmaps;
    RowRun* tile_runs;  // within the tile's part
    RowSetBuffer result;
};

// A warp takes a part, and a lane a tile.
PORTABLE void run_kernel(const CountTask& task, const Pacing& /*pacing*/, Worker worker) {
    for (uint32_t part = worker.index; part < task.tiles.part_count; part += worker.count) {
        const uint32_t end = part + 1 < task.tiles.part_count ? task.tiles.first_tiles[part + 1] : task.tiles.count;
        uint32_t total = 0;
        for (uint32_t first = task.tiles.first_tiles[part]; first < end; first += warp::kLanes) {
            const uint32_t tile = first + warp::lane();
            uint32_t count = 0;
            if (tile < end) {
                const auto* words =
                    reinterpret_cast<const WideWord*>(task.bitmaps.selected + size_t{tile} * kTileWords);
                UNROLL
                for (uint32_t i = 0; i < kTileWords / 4; ++i) {
                    const WideWord word = words[i];
                    count += count_bits(word.halves[0]) + count_bits(word.halves[1]);
                }
            }
            const auto place = warp::prefix_sum(count);
            if (tile < end) task.tile_runs[tile] = {total + place.before, count};
            total += place.total;
        }
        if (warp::lane() == 0) {
            const uint32_t start = total == 0 ? 0 : atomic::add(&task.result.totals->rows, total);
            at_offset<RowRun>(task.result.start, sizeof(RowSetHeader))[part] = {start, total};
        }
    }
}

// Room among a row set's values, in whole words.
struct ValueRoom {
    uint32_t offset;
    uint64_t* words;  // null if there is nothing to write, or no room

    // Every lane calls it.
    PORTABLE static ValueRoom claim(const RowSetBuffer& result, size_t values, uint32_t bytes) {
        // Once it has overflowed the count only has to stay too large, and must not wrap.
        const uint32_t size = atomic::read(&result.totals->value_bytes) > (1U << 30) ? 0 : align_up(bytes, 8U);
        const uint32_t offset = claim_together(&result.totals->value_bytes, size);
        const bool fits = size != 0 && values + offset + size <= result.bytes;
        return {offset, fits ? at_offset<uint64_t>(result.start, values + offset) : nullptr};
    }
};

PORTABLE uint32_t emit_string(const RowSetBuffer& result, size_t values, Value value, Storage storage,
                              const Symbols* symbols) {
    const Bytes text = value.is_present() ? unpack<Bytes>(value) : Bytes{};
    const bool is_short = has_short_header(text.size, value.tag);
    const uint32_t header = !value.is_present() || storage == Storage::kFixedBytes ? 0 : is_short ? 1 : 4;
    const uint32_t size = header + text.size;
    const ValueRoom room = ValueRoom::claim(result, values, size);
    if (room.words == nullptr) return room.offset;
    // A word at a time, since a few warps may have all the rows, and each store waits for its load.
    uint64_t* target = room.words;
    const uint64_t length = header == 0 ? 0 : header == 1 ? size << 1 | 1 : size << 2;
    if (symbols != nullptr) {
        expand(text, *symbols, target, length, header);
        return room.offset;
    }
    *target++ = length | (text.size > 0 ? word_at(text, 0) << (8 * header) : 0);
    for (uint32_t position = 8 - header; position < text.size; position += 8) *target++ = word_at(text, position);
    return room.offset;
}

PORTABLE uint32_t emit_decimal(const RowSetBuffer& result, size_t values, Value value) {
    uint64_t words[divide_up(1 + kMaxStoredDecimalBytes, 8U)] = {};
    auto* bytes = reinterpret_cast<uint8_t*>(words);
    const uint32_t size = value.is_present() ? 1 + write_numeric(unpack<Decimal>(value), bytes + 1) : 0;
    bytes[0] = static_cast<uint8_t>(size << 1 | 1);
    const ValueRoom room = ValueRoom::claim(result, values, size);
    for (uint32_t i = 0; room.words != nullptr && 8 * i < size; ++i) room.words[i] = words[i];
    return room.offset;
}

PORTABLE uint32_t emit_pair(const RowSetBuffer& result, size_t values, Value value) {
    const ValueRoom room = ValueRoom::claim(result, values, value.is_present() ? 2 * sizeof(int64_t) : 0);
    if (room.words != nullptr) {
        room.words[0] = value.low;
        room.words[1] = value.high;
    }
    return room.offset;
}

// Every lane calls it.
PORTABLE int64_t emit_datum(const RowSetBuffer& result, size_t values, Value value, Storage storage,
                            const Symbols* symbols) {
    if (storage == Storage::kInteger) return value.low;
    if (storage == Storage::kFloat4) return FloatKey<int32_t>::to_bits(value.low);
    if (storage == Storage::kFloat8) return FloatKey<int64_t>::to_bits(value.low);
    if (storage == Storage::kDecimal) return emit_decimal(result, values, value);
    if (storage == Storage::kPair) return emit_pair(result, values, value);
    return emit_string(result, values, value, storage, symbols);
}

struct EmitTask {
    static constexpr const char* kName = "emit";

    Tiles tiles;
    RowBitmaps bitmaps;
    const RowRun* tile_runs;
    RowSetBuffer result;
    uint8_t outputs[kMaxColumns];
};

PORTABLE void run_kernel(const EmitTask& task, const Pacing& /*pacing*/, Worker worker) {
    const RowSetLayout layout = task.result.layout();
    const size_t values = layout.values(task.result.output_count);
    if (layout.rows == 0 || values > task.result.bytes) return;
    auto* rows = reinterpret_cast<uint16_t*>(worker.shared);
    for (uint32_t index = worker.index; index < task.tiles.count; index += worker.count) {
        const RowRun run = task.tile_runs[index];
        if (run.count == 0) continue;
        const Tile tile = Tile::of(task.tiles, index);
        const uint32_t start =
            at_offset<RowRun>(task.result.start, sizeof(RowSetHeader))[tile.part - task.tiles.parts].first + run.first;
        TileMask::load(task.bitmaps.selected, index).list(rows, [](uint32_t held, uint32_t bit) {
            return static_cast<uint16_t>(TileMask::position(held) * 32 + bit);
        });
        for (uint32_t first = 0; first < run.count; first += warp::kLanes) {
            const bool is_row = first + warp::lane() < run.count;
            const uint32_t in_tile = rows[is_row ? first + warp::lane() : 0];
            const uint32_t row = tile.first_row + in_tile;
            const uint32_t out = start + first + warp::lane();
            uint16_t flags =
                (task.bitmaps.undecided[index * kTileWords + in_tile / 32] >> (in_tile % 32)) & RowPlace::kUndecided;
            for (uint32_t i = 0; i < task.result.output_count; ++i) {
                const PackedColumn& column = tile.column(task.tiles, task.outputs[i]);
                Value value = is_row ? column[row] : absent(null);
                // The row that a scan returns has it as the heap does.
                if (task.tiles.columns.storages[task.outputs[i]] == Storage::kVarlena) value = unless_toasted(value);
                if (value.is_undecided()) flags |= RowPlace::kIncomplete;
                const int64_t datum = emit_datum(task.result, values, value,
                                                 task.tiles.columns.storages[task.outputs[i]], column.symbols);
                if (!is_row) continue;
                at_offset<int64_t>(task.result.start, layout.datums(i))[out] = datum;
                task.result.start[layout.nulls(i) + out] = value.is_present() ? 0 : 1;
            }
            const HeapPlace locator = tile.segment->locator(row);
            if (is_row) {
                at_offset<RowPlace>(task.result.start, layout.places)[out] = {
                    tile.part->block_offset + tile.segment->blocks[locator.page], static_cast<uint16_t>(locator.item),
                    flags};
            }
        }
        warp::sync();
    }
}

struct DeliverTask {
    static constexpr const char* kName = "deliver";

    RowSetBuffer result;
    uint8_t* delivered;  // the host's copy, which may be the same
};

// Only the device knows how much there is, so it writes to the host itself instead of waiting to be asked.
PORTABLE void run_kernel(const DeliverTask& task, const Pacing& /*pacing*/, Worker worker) {
    const size_t used = task.result.layout().values(task.result.output_count) + task.result.totals->value_bytes;
    const bool has_rows = task.result.totals->rows != 0 && used <= task.result.bytes;
    const size_t words = has_rows && task.delivered != task.result.start ? divide_up(used, sizeof(uint64_t)) : 0;
    const uint32_t first = worker.index * warp::kLanes + warp::lane();
    if (first == 0) *reinterpret_cast<RowSetHeader*>(task.delivered) = *task.result.totals;
    static_assert(sizeof(RowSetHeader) == sizeof(uint64_t));
    for (size_t i = first; i < words; i += worker.count * warp::kLanes) {
        if (i > 0)
            reinterpret_cast<uint64_t*>(task.delivered)[i] = reinterpret_cast<const uint64_t*>(task.result.start)[i];
    }
}

}  // namespace pg_gpu
