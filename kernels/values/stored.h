// Reads values as PostgreSQL stores them in tuples and arrays.
#pragma once

#include "kernels/values/column.h"
#include "kernels/values/floating.h"
#include "kernels/values/numeric_format.h"

namespace pg_gpu {

// Reads a value of fixed length.
PORTABLE Value read_fixed(const uint8_t* data, int length, Storage storage) {
    switch (storage) {
    case Storage::kFloat4: return pack(FloatKey<int32_t>::from_bits(read_unaligned<int32_t>(data)));
    case Storage::kFloat8: return pack(FloatKey<int64_t>::from_bits(read_unaligned<int64_t>(data)));
    case Storage::kPair: return {read_unaligned<int64_t>(data), read_unaligned<int64_t>(data + 8), 0};
    case Storage::kFixedBytes: return pack(Bytes{data, static_cast<uint32_t>(length)});
    default: break;
    }
    if (length == 1) return pack<int64_t>(read_unaligned<int8_t>(data));
    if (length == 2) return pack<int64_t>(read_unaligned<int16_t>(data));
    if (length == 4) return pack<int64_t>(read_unaligned<int32_t>(data));
    return pack(read_unaligned<int64_t>(data));
}

}  // namespace pg_gpu
