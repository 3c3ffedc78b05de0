// The instruction set: every operator that a program can apply. Its opcode is its place in this list.
#pragma once

#include "kernels/values/datetime.h"
#include "kernels/values/decimal_casts.h"
#include "kernels/values/logic.h"
#include "kernels/values/pattern.h"
#include "kernels/values/set.h"

namespace pg_gpu {

template <auto... kFunctions>
struct OperatorList {
    static constexpr int kCount = sizeof...(kFunctions);
};

// clang-format off
using Operators = OperatorList<
    logical_not, logical_and, logical_or, after_evaluating, is_null, choose, coalesce,

    compare_integers, integer_to_bool, integer_remainder,
    fit_integer<int16_t>, fit_integer<int32_t>,
    add_integers<int16_t>, add_integers<int32_t>, add_integers<int64_t>,
    subtract_integers<int16_t>, subtract_integers<int32_t>, subtract_integers<int64_t>,
    multiply_integers<int16_t>, multiply_integers<int32_t>, multiply_integers<int64_t>,
    divide_integers<int16_t>, divide_integers<int32_t>, divide_integers<int64_t>,
    negate_integer<int16_t>, negate_integer<int32_t>, negate_integer<int64_t>,

    float4_from_key, float8_from_key, compare_floats, float_rank, negate_float, float8_to_float4,
    add_floats<float>, add_floats<double>, subtract_floats<float>, subtract_floats<double>,
    multiply_floats<float>, multiply_floats<double>, divide_floats<float>, divide_floats<double>,
    integer_to_float<float>, integer_to_float<double>,
    float_to_integer<int16_t>, float_to_integer<int32_t>, float_to_integer<int64_t>,

    compare_decimals, add_decimals, subtract_decimals, multiply_decimals, negate_decimal,
    strip_trailing_zeros, constrain_decimal, integer_to_decimal,
    decimal_to_integer<int16_t>, decimal_to_integer<int32_t>, decimal_to_integer<int64_t>,
    decimal_to_float<float>, decimal_to_float<double>, float_to_decimal<6>, float_to_decimal<15>,

    date_among_timestamps, local_to_instant, date_to_instant,

    compare_bytes, strip_padding, like, run_automaton,

    in_integer_set, in_wide_set, in_bytes_set>;
// clang-format on

}  // namespace pg_gpu
