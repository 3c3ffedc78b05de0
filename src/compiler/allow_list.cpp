// Adding an operator is one row here, one function in kernels/values/, and its name in kernels/operators.h.
#include "src/compiler/allow_list.h"

#include "src/compiler/patterns.h"

extern "C" {
#include "access/nbtree.h"
#include "access/transam.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"
}

namespace pg_gpu {
namespace {

constexpr Order kIntegers{op<compare_integers>, {}, op<in_integer_set>, false};
constexpr Order kFloats{op<compare_floats>, op<float_rank>, op<in_integer_set>, false};
constexpr Order kDecimals{op<compare_decimals>, op<strip_trailing_zeros>, op<in_wide_set>, false};
constexpr Order kText{op<compare_bytes>, {}, op<in_bytes_set>, true};

constexpr Step kDateAsInstant{op<date_to_instant>, Given::kSessionZone};
constexpr Step kLocalAsInstant{op<local_to_instant>, Given::kSessionZone};

// clang-format off
constexpr Ordering kOrderings[] = {
    {F_BTBOOLCMP, &kIntegers},
    {F_BTINT2CMP, &kIntegers}, {F_BTINT24CMP, &kIntegers}, {F_BTINT28CMP, &kIntegers},
    {F_BTINT4CMP, &kIntegers}, {F_BTINT42CMP, &kIntegers}, {F_BTINT48CMP, &kIntegers},
    {F_BTINT8CMP, &kIntegers}, {F_BTINT82CMP, &kIntegers}, {F_BTINT84CMP, &kIntegers},
    {F_BTFLOAT4CMP, &kFloats}, {F_BTFLOAT48CMP, &kFloats}, {F_BTFLOAT8CMP, &kFloats}, {F_BTFLOAT84CMP, &kFloats},
    {F_NUMERIC_CMP, &kDecimals},

    {F_DATE_CMP, &kIntegers}, {F_TIMESTAMP_CMP, &kIntegers}, {F_TIMESTAMPTZ_CMP, &kIntegers},
    {F_DATE_CMP_TIMESTAMP, &kIntegers, op<date_among_timestamps>},
    {F_TIMESTAMP_CMP_DATE, &kIntegers, {}, op<date_among_timestamps>},
    {F_DATE_CMP_TIMESTAMPTZ, &kIntegers, kDateAsInstant},
    {F_TIMESTAMPTZ_CMP_DATE, &kIntegers, {}, kDateAsInstant},
    {F_TIMESTAMP_CMP_TIMESTAMPTZ, &kIntegers, kLocalAsInstant},
    {F_TIMESTAMPTZ_CMP_TIMESTAMP, &kIntegers, {}, kLocalAsInstant},

    {F_BTTEXTCMP, &kText},
    {F_BPCHARCMP, &kText, op<strip_padding>, op<strip_padding>},
};

constexpr Recipe kRecipes[] = {
    // Integers. A call across widths has the wider result.
    {F_INT2PL, op<add_integers<int16_t>>}, {F_INT4PL, op<add_integers<int32_t>>}, {F_INT8PL, op<add_integers<int64_t>>},
    {F_INT24PL, op<add_integers<int32_t>>}, {F_INT42PL, op<add_integers<int32_t>>},
    {F_INT28PL, op<add_integers<int64_t>>}, {F_INT82PL, op<add_integers<int64_t>>},
    {F_INT48PL, op<add_integers<int64_t>>}, {F_INT84PL, op<add_integers<int64_t>>},
    {F_INT2MI, op<subtract_integers<int16_t>>}, {F_INT4MI, op<subtract_integers<int32_t>>},
    {F_INT8MI, op<subtract_integers<int64_t>>},
    {F_INT24MI, op<subtract_integers<int32_t>>}, {F_INT42MI, op<subtract_integers<int32_t>>},
    {F_INT28MI, op<subtract_integers<int64_t>>}, {F_INT82MI, op<subtract_integers<int64_t>>},
    {F_INT48MI, op<subtract_integers<int64_t>>}, {F_INT84MI, op<subtract_integers<int64_t>>},
    {F_INT2MUL, op<multiply_integers<int16_t>>}, {F_INT4MUL, op<multiply_integers<int32_t>>},
    {F_INT8MUL, op<multiply_integers<int64_t>>},
    {F_INT24MUL, op<multiply_integers<int32_t>>}, {F_INT42MUL, op<multiply_integers<int32_t>>},
    {F_INT28MUL, op<multiply_integers<int64_t>>}, {F_INT82MUL, op<multiply_integers<int64_t>>},
    {F_INT48MUL, op<multiply_integers<int64_t>>}, {F_INT84MUL, op<multiply_integers<int64_t>>},
    {F_INT2DIV, op<divide_integers<int16_t>>}, {F_INT4DIV, op<divide_integers<int32_t>>},
    {F_INT8DIV, op<divide_integers<int64_t>>},
    {F_INT24DIV, op<divide_integers<int32_t>>}, {F_INT42DIV, op<divide_integers<int32_t>>},
    {F_INT28DIV, op<divide_integers<int64_t>>}, {F_INT82DIV, op<divide_integers<int64_t>>},
    {F_INT48DIV, op<divide_integers<int64_t>>}, {F_INT84DIV, op<divide_integers<int64_t>>},
    {F_INT2MOD, op<integer_remainder>}, {F_INT4MOD, op<integer_remainder>}, {F_INT8MOD, op<integer_remainder>},
    {F_MOD_INT2_INT2, op<integer_remainder>}, {F_MOD_INT4_INT4, op<integer_remainder>},
    {F_MOD_INT8_INT8, op<integer_remainder>},
    {F_INT2UM, op<negate_integer<int16_t>>}, {F_INT4UM, op<negate_integer<int32_t>>},
    {F_INT8UM, op<negate_integer<int64_t>>},
    {F_INT2UP}, {F_INT4UP}, {F_INT8UP},

    // Floats.
    {F_FLOAT4PL, op<add_floats<float>>}, {F_FLOAT8PL, op<add_floats<double>>},
    {F_FLOAT48PL, op<add_floats<double>>}, {F_FLOAT84PL, op<add_floats<double>>},
    {F_FLOAT4MI, op<subtract_floats<float>>}, {F_FLOAT8MI, op<subtract_floats<double>>},
    {F_FLOAT48MI, op<subtract_floats<double>>}, {F_FLOAT84MI, op<subtract_floats<double>>},
    {F_FLOAT4MUL, op<multiply_floats<float>>}, {F_FLOAT8MUL, op<multiply_floats<double>>},
    {F_FLOAT48MUL, op<multiply_floats<double>>}, {F_FLOAT84MUL, op<multiply_floats<double>>},
    {F_FLOAT4DIV, op<divide_floats<float>>}, {F_FLOAT8DIV, op<divide_floats<double>>},
    {F_FLOAT48DIV, op<divide_floats<double>>}, {F_FLOAT84DIV, op<divide_floats<double>>},
    {F_FLOAT4UM, op<negate_float>}, {F_FLOAT8UM, op<negate_float>}, {F_FLOAT4UP}, {F_FLOAT8UP},

    // numeric.
    {F_NUMERIC_ADD, op<add_decimals>}, {F_NUMERIC_SUB, op<subtract_decimals>}, {F_NUMERIC_MUL, op<multiply_decimals>},
    {F_NUMERIC_UMINUS, op<negate_decimal>}, {F_NUMERIC_UPLUS},

    // Casts among numbers, named for their result and then their argument.
    {F_INT4_INT2}, {F_INT8_INT2}, {F_INT8_INT4}, {F_INT4_BOOL}, {F_BOOL_INT4, op<integer_to_bool>},
    {F_INT2_INT4, op<fit_integer<int16_t>>}, {F_INT2_INT8, op<fit_integer<int16_t>>},
    {F_INT4_INT8, op<fit_integer<int32_t>>},
    {F_INT2_FLOAT4, op<float_to_integer<int16_t>>}, {F_INT2_FLOAT8, op<float_to_integer<int16_t>>},
    {F_INT4_FLOAT4, op<float_to_integer<int32_t>>}, {F_INT4_FLOAT8, op<float_to_integer<int32_t>>},
    {F_INT8_FLOAT4, op<float_to_integer<int64_t>>}, {F_INT8_FLOAT8, op<float_to_integer<int64_t>>},
    {F_INT2_NUMERIC, op<decimal_to_integer<int16_t>>}, {F_INT4_NUMERIC, op<decimal_to_integer<int32_t>>},
    {F_INT8_NUMERIC, op<decimal_to_integer<int64_t>>},
    {F_FLOAT4_INT2, op<integer_to_float<float>>}, {F_FLOAT4_INT4, op<integer_to_float<float>>},
    {F_FLOAT4_INT8, op<integer_to_float<float>>},
    {F_FLOAT8_INT2, op<integer_to_float<double>>}, {F_FLOAT8_INT4, op<integer_to_float<double>>},
    {F_FLOAT8_INT8, op<integer_to_float<double>>},
    {F_FLOAT8_FLOAT4}, {F_FLOAT4_FLOAT8, op<float8_to_float4>},
    {F_FLOAT4_NUMERIC, op<decimal_to_float<float>>}, {F_FLOAT8_NUMERIC, op<decimal_to_float<double>>},
    {F_NUMERIC_INT2, op<integer_to_decimal>}, {F_NUMERIC_INT4, op<integer_to_decimal>},
    {F_NUMERIC_INT8, op<integer_to_decimal>},
    {F_NUMERIC_FLOAT4, op<float_to_decimal<6>>}, {F_NUMERIC_FLOAT8, op<float_to_decimal<15>>},
    {F_NUMERIC_NUMERIC_INT4, op<constrain_decimal>},

    // Text.
    {F_TEXT_BPCHAR, op<strip_padding>},
    {F_TEXTLIKE, {}, {}, translate_like}, {F_TEXTNLIKE, {}, op<logical_not>, translate_like},
    {F_BPCHARLIKE, {}, {}, translate_like}, {F_BPCHARNLIKE, {}, op<logical_not>, translate_like},
};
// clang-format on

template <class Row, size_t kCount>
const Row* find_row(const Row (&rows)[kCount], Oid function) {
    const Row* row = std::find_if(rows, rows + kCount, [&](const Row& other) { return other.function == function; });
    return row == rows + kCount ? nullptr : row;
}

uint8_t relations_in_family(Oid operator_oid, Oid family) {
    constexpr std::array<uint8_t, BTMaxStrategyNumber + 1> kOfStrategy = {
        0, kLess, kLess | kEqual, kEqual, kEqual | kGreater, kGreater};
    if (const int strategy = get_op_opfamily_strategy(operator_oid, family)) return kOfStrategy[strategy];
    const Oid negator = get_negator(operator_oid);
    const bool is_unequal = OidIsValid(negator) && get_op_opfamily_strategy(negator, family) == BTEqualStrategyNumber;
    return is_unequal ? kLess | kGreater : 0;
}

}  // namespace

const Recipe* find_recipe(Oid function) { return find_row(kRecipes, function); }

std::optional<Comparison> find_comparison(Oid operator_oid) {
    if (operator_oid >= FirstGenbkiObjectId) return std::nullopt;
    Oid left = InvalidOid;
    Oid right = InvalidOid;
    op_input_types(operator_oid, &left, &right);
    if (!OidIsValid(left)) return std::nullopt;
    const Oid family = lookup_type_cache(left, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
    const uint8_t relations = OidIsValid(family) ? relations_in_family(operator_oid, family) : 0;
    if (relations == 0) return std::nullopt;
    const Ordering* ordering = find_row(kOrderings, get_opfamily_proc(family, left, right, BTORDER_PROC));
    if (ordering == nullptr) return std::nullopt;
    return Comparison{ordering, relations};
}

}  // namespace pg_gpu
