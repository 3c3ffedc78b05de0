// Keeps track of values that are known only to within a bound (kernels/values/bounded.h), and gives them only to
// primitives that know it.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// Applies the primitive or, if an operand is approximate, its counterpart for bounded values.
Operand apply_with_bounds(ProgramBuilder& builder, Primitive operation, std::span<const Operand> operands,
                          int64_t immediate);

// A function of numerics, such as sqrt or ln, by way of the bounded float function in the call's recipe.
Operand translate_through_floats(Translator& translator, const Call& call);

}  // namespace pg_gpu
