// A limit on the work that a primitive does for one row, so that a launch can soon pause (kernels/base/pace.h).
//
// Most primitives pass over their operands once, and take none that is longer than kMaxOperandBytes. One that searches
// may compare every part of one operand with every part of another. It asks for an Effort with a last parameter of
// that type, and leaves the row undecided when that is used up.
#pragma once

#include "kernels/base/platform.h"

namespace pg_gpu {

constexpr uint32_t kMaxOperandBytes = 64 << 10;

class Effort {
public:
    // A step compares two bytes, two words of a string or two numbers.
    static constexpr uint32_t kSteps = 1 << 16;

    // Returns false if so many steps are not left, and from then on.
    [[nodiscard]] PORTABLE bool spend(uint64_t steps) {
        const bool is_enough = steps < left_;
        left_ = is_enough ? left_ - static_cast<uint32_t>(steps) : 0;
        return is_enough;
    }

private:
    uint32_t left_ = kSteps;
};

}  // namespace pg_gpu
