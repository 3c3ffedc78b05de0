// Room for the strings that primitives make. It is a warp's own, and is emptied after each clause.
#pragma once

#include "kernels/base/atomic.h"
#include "kernels/values/effort.h"
#include "kernels/values/value.h"

namespace pg_gpu {

// A primitive asks for it with a last parameter of this type.
struct Scratch {
    static constexpr uint32_t kBytes = kMaxOperandBytes;

    uint8_t* memory;
    uint32_t* used;

    // Null if there is no room, and the row is then undecided.
    [[nodiscard]] PORTABLE uint8_t* allocate(uint32_t bytes) const {
        if (bytes > kBytes) return nullptr;
        const uint32_t start = atomic::add(used, bytes);
        return start + bytes <= kBytes ? memory + start : nullptr;
    }
};

}  // namespace pg_gpu
