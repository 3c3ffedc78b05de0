// Columns whose rows can be written in any order, as a query's own are. packed.h has those of tables.
//
// A column is three planes of integers, one for each field of a Value. A plane stores only as many bytes as its
// range of values needs, and none if all are equal.
#pragma once

#include "kernels/values/value.h"

namespace pg_gpu {

// Rows are handled a tile at a time, and a plane may be read up to the end of its last tile.
constexpr uint32_t kTileWords = 32;
constexpr uint32_t kTileRows = kTileWords * 32;
constexpr uint32_t kMaxColumns = 64;  // of one scan or step
constexpr size_t kOverreadBytes = kTileRows * sizeof(int64_t) + 256;

struct Plane {
    uint8_t* data;
    int64_t minimum;
    int64_t maximum;
    uint32_t width;  // bytes for each row. Below 8, a row holds its value less the minimum

    [[nodiscard]] PORTABLE int64_t operator[](uint32_t row) const {
        if (width == 0) return minimum;
        if (width == 1) return wrapping_add(minimum, data[row]);
        if (width == 2) return wrapping_add(minimum, reinterpret_cast<const uint16_t*>(data)[row]);
        if (width == 4) return wrapping_add(minimum, reinterpret_cast<const uint32_t*>(data)[row]);
        return reinterpret_cast<const int64_t*>(data)[row];
    }

    PORTABLE void store(uint32_t row, int64_t value) const {
        const int64_t excess = wrapping_subtract(value, minimum);
        if (width == 1) data[row] = static_cast<uint8_t>(excess);
        if (width == 2) reinterpret_cast<uint16_t*>(data)[row] = static_cast<uint16_t>(excess);
        if (width == 4) reinterpret_cast<uint32_t*>(data)[row] = static_cast<uint32_t>(excess);
        if (width == 8) reinterpret_cast<int64_t*>(data)[row] = value;
    }
};

// How a PostgreSQL type becomes a Value.
enum class Storage : uint8_t {
    kInteger,     // any type passed by value, sign-extended
    kFloat4,      // as its FloatKey
    kFloat8,      // likewise
    kDecimal,     // numeric
    kPair,        // sixteen bytes, in `low` and `high`
    kVarlena,     // its address and size, without the header
    kFixedBytes,  // likewise
};

PORTABLE bool holds_bytes(Storage storage) { return storage >= Storage::kVarlena; }
PORTABLE bool uses_high(Storage storage) { return storage >= Storage::kDecimal; }

// In a varlena's tag: it has a four-byte header although one byte would do.
constexpr uint8_t kLongHeaderDetail = 1;
constexpr uint32_t kMaxShortVarlena = 126;

PORTABLE bool has_short_header(uint32_t size, uint8_t tag) {
    return size <= kMaxShortVarlena && (tag & kLongHeaderDetail) == 0;
}

struct Column {
    Plane low;
    Plane high;
    Plane tag;

    [[nodiscard]] PORTABLE Value operator[](uint32_t row) const {
        return {low[row], high[row], static_cast<uint8_t>(tag[row])};
    }
};

}  // namespace pg_gpu
