// Values that were TOASTed, and primitives in which several lanes share one row.
#pragma once

#include "kernels/base/warp.h"
#include "kernels/values/effort.h"
#include "kernels/values/value.h"

namespace pg_gpu {

// A longer value is left to the host.
constexpr uint32_t kMaxLongBytes = 1 << 20;

// In a varlena's tag: the heap has it compressed or out of line.
constexpr uint8_t kToastedDetail = 0x10;
// The whole tag of one that is longer than kMaxOperandBytes. It is undecided, except as a LongBytes.
constexpr uint8_t kOversizedTag = kUndecidedTag | 0x20;

PORTABLE uint8_t tag_of_toasted(uint32_t size) { return size > kMaxOperandBytes ? kOversizedTag : kToastedDetail; }

// These are for values of a type that is held as bytes.
PORTABLE bool has_bytes(Value value) { return value.is_present() || value.tag == kOversizedTag; }
PORTABLE bool was_toasted(Value value) { return value.tag == kToastedDetail || value.tag == kOversizedTag; }
PORTABLE Value unless_toasted(Value value) { return was_toasted(value) ? absent(undecided) : value; }
PORTABLE Value of_any_size(Value value) { return value.tag == kOversizedTag ? Value{value.low, value.high, 0} : value; }

// An operand of up to kMaxLongBytes, for a primitive that takes an Effort or a Team.
template <class Contents = Bytes>
struct Long {
    Contents contents;
};

// A primitive with a last parameter of this type is called by all lanes together for each row whose first operand has
// at least so many bytes. All must then return the same. For any other row, one lane calls it alone.
template <uint32_t kBytes>
struct Team {
    static constexpr uint32_t kLeastBytes = kBytes;

    bool is_warp;

    [[nodiscard]] PORTABLE uint32_t size() const { return is_warp ? warp::kLanes : 1; }
    [[nodiscard]] PORTABLE uint32_t member() const { return is_warp ? warp::lane() : 0; }
};

}  // namespace pg_gpu
