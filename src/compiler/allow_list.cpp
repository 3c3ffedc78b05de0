// Adding a function or an operator is one row here, one function in kernels/values/, and its name in
// kernels/expression/primitives.h.
#include "src/compiler/allow_list.h"

#include "src/compiler/approximation.h"
#include "src/compiler/arrays.h"
#include "src/compiler/case_maps.h"
#include "src/compiler/forms.h"
#include "src/compiler/json_paths.h"
#include "src/compiler/kinds/jsonpath/path_calls.h"
#include "src/compiler/kinds/text_search/search.h"
#include "src/compiler/patterns.h"
#include "src/compiler/regexes.h"
#include "src/compiler/time_formats.h"
#include "src/compiler/time_functions.h"

extern "C" {
#include "access/nbtree.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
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
constexpr Order kBytes{op<compare_bytes>, {}, op<in_bytes_set>, false};
constexpr Order kUuids{op<compare_uuids>, {}, op<in_wide_set>, false};
constexpr Order kNetworks{op<compare_networks>, {}, op<in_bytes_set>, false};
constexpr Order kDocuments{op<compare_json>, {}, {}, false};

constexpr RecipeStep kEnumRank{op<enum_rank>, Given::kEnumRanks};
constexpr RecipeStep kInstantAsLocal{op<instant_to_local>, Given::kSessionZone};

constexpr RecipeStep kDateAsInstant{op<date_to_instant>, Given::kSessionZone};
constexpr RecipeStep kLocalAsInstant{op<local_to_instant>, Given::kSessionZone};

template <auto kFunction>
constexpr RecipeStep by_character{op<kFunction>, Given::kEncoding};

template <Function kWhich>
constexpr RecipeStep library{op<library_function<kWhich>>};

// clang-format off
constexpr TextCast kTextCasts[] = {
    {INT2OID, op<text_to_integer<int16_t>>, op<integer_to_text>, op<parse_json_text<false>>, op<decimal_to_integer<int16_t>>},
    {INT4OID, op<text_to_integer<int32_t>>, op<integer_to_text>, op<parse_json_text<false>>, op<decimal_to_integer<int32_t>>},
    {INT8OID, op<text_to_integer<int64_t>>, op<integer_to_text>, op<parse_json_text<false>>, op<decimal_to_integer<int64_t>>},
    {NUMERICOID, op<text_to_decimal>, op<decimal_to_text>, op<parse_json_text<true>>},
    {FLOAT4OID, op<text_to_float<float>>}, {FLOAT8OID, op<text_to_float<double>>}, {BOOLOID, op<text_to_bool>},
    {UUIDOID, op<text_to_uuid>, op<uuid_to_text>}, {DATEOID, op<text_to_date>, {op<date_to_text>, Given::kIsoDates}},
    {ANYENUMOID, {op<text_to_enum>, Given::kEnumNames}, {op<enum_to_text>, Given::kEnumNames}},
};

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

    {F_TIME_CMP, &kIntegers}, {F_INTERVAL_CMP, &kDecimals, op<interval_length>, op<interval_length>},
    {F_BYTEACMP, &kBytes}, {F_UUID_CMP, &kUuids}, {F_NETWORK_CMP, &kNetworks}, {F_JSONB_CMP, &kDocuments},
    {F_ENUM_CMP, &kIntegers, kEnumRank, kEnumRank},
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
    {F_INT2ABS, op<integer_magnitude<int16_t>>}, {F_ABS_INT2, op<integer_magnitude<int16_t>>},
    {F_INT4ABS, op<integer_magnitude<int32_t>>}, {F_ABS_INT4, op<integer_magnitude<int32_t>>},
    {F_INT8ABS, op<integer_magnitude<int64_t>>}, {F_ABS_INT8, op<integer_magnitude<int64_t>>},
    {F_INT2AND, op<bitwise_and>}, {F_INT4AND, op<bitwise_and>}, {F_INT8AND, op<bitwise_and>},
    {F_INT2OR, op<bitwise_or>}, {F_INT4OR, op<bitwise_or>}, {F_INT8OR, op<bitwise_or>},
    {F_INT2XOR, op<bitwise_xor>}, {F_INT4XOR, op<bitwise_xor>}, {F_INT8XOR, op<bitwise_xor>},
    {F_INT2NOT, op<bitwise_not>}, {F_INT4NOT, op<bitwise_not>}, {F_INT8NOT, op<bitwise_not>},
    {F_INT2SHL, op<shift_bits<int16_t, true>>}, {F_INT2SHR, op<shift_bits<int32_t, false>>},
    {F_INT4SHL, op<shift_bits<int32_t, true>>}, {F_INT4SHR, op<shift_bits<int32_t, false>>},
    {F_INT8SHL, op<shift_bits<int64_t, true>>}, {F_INT8SHR, op<shift_bits<int64_t, false>>},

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
    {F_FLOAT4ABS, op<float_magnitude>}, {F_ABS_FLOAT4, op<float_magnitude>},
    {F_FLOAT8ABS, op<float_magnitude>}, {F_ABS_FLOAT8, op<float_magnitude>}, {F_SIGN_FLOAT8, op<float_sign>},
    {F_ROUND_FLOAT8, op<round_float>}, {F_TRUNC_FLOAT8, op<truncate_float>}, {F_FLOOR_FLOAT8, op<float_floor>},
    {F_CEIL_FLOAT8, op<float_ceiling>}, {F_CEILING_FLOAT8, op<float_ceiling>},
    {F_DSQRT, op<square_root>}, {F_SQRT_FLOAT8, op<square_root>},
    {F_RADIANS, op<to_radians>}, {F_DEGREES, op<to_degrees>},
    {F_DPOW, op<bounded_power>}, {F_POW_FLOAT8_FLOAT8, op<bounded_power>}, {F_POWER_FLOAT8_FLOAT8, op<bounded_power>},
    {F_EXP_FLOAT8, library<Function::kExp>}, {F_LN_FLOAT8, library<Function::kLn>},
    {F_LOG_FLOAT8, library<Function::kLog10>}, {F_LOG10_FLOAT8, library<Function::kLog10>},
    {F_DCBRT, library<Function::kCbrt>}, {F_CBRT, library<Function::kCbrt>},
    {F_SIN, library<Function::kSin>}, {F_COS, library<Function::kCos>}, {F_TAN, library<Function::kTan>},
    {F_COT, library<Function::kCot>}, {F_ASIN, library<Function::kAsin>}, {F_ACOS, library<Function::kAcos>},
    {F_ATAN, library<Function::kAtan>}, {F_ATAN2, op<bounded_atan2>},
    {F_SINH, library<Function::kSinh>}, {F_COSH, library<Function::kCosh>}, {F_TANH, library<Function::kTanh>},
    {.function = F_SIND, .step = library<Function::kSin>, .first = op<angle_from_degrees>},
    {.function = F_COSD, .step = library<Function::kCos>, .first = op<angle_from_degrees>},
    {.function = F_TAND, .step = library<Function::kTan>, .first = op<angle_from_degrees>},
    {.function = F_COTD, .step = library<Function::kCot>, .first = op<angle_from_degrees>},
    {F_ASIND, library<Function::kAsin>, op<angle_in_degrees>}, {F_ACOSD, library<Function::kAcos>, op<angle_in_degrees>},
    {F_ATAND, library<Function::kAtan>, op<angle_in_degrees>}, {F_ATAN2D, op<bounded_atan2>, op<angle_in_degrees>},

    // numeric.
    {F_NUMERIC_ADD, op<add_decimals>}, {F_NUMERIC_SUB, op<subtract_decimals>}, {F_NUMERIC_MUL, op<multiply_decimals>},
    {F_NUMERIC_UMINUS, op<negate_decimal>}, {F_NUMERIC_UPLUS},
    {F_NUMERIC_DIV, op<divide_decimals>}, {F_DIV, op<divide_decimals_wholly<false>>},
    {F_NUMERIC_MOD, op<divide_decimals_wholly<true>>}, {F_MOD_NUMERIC_NUMERIC, op<divide_decimals_wholly<true>>},
    {F_NUMERIC_ABS, op<decimal_magnitude>}, {F_ABS_NUMERIC, op<decimal_magnitude>}, {F_SIGN_NUMERIC, op<decimal_sign>},
    {F_ROUND_NUMERIC_INT4, op<round_decimal>}, {F_ROUND_NUMERIC, op<round_decimal_wholly>},
    {F_TRUNC_NUMERIC_INT4, op<truncate_decimal>}, {F_TRUNC_NUMERIC, op<decimal_towards<0>>},
    {F_FLOOR_NUMERIC, op<decimal_towards<-1>>}, {F_CEIL_NUMERIC, op<decimal_towards<1>>},
    {F_CEILING_NUMERIC, op<decimal_towards<1>>}, {F_TRIM_SCALE, op<strip_trailing_zeros>},
    {F_SQRT_NUMERIC, op<bounded_square_root>, {}, translate_through_floats},
    {F_EXP_NUMERIC, library<Function::kExp>, {}, translate_through_floats},
    {F_LN_NUMERIC, library<Function::kLn>, {}, translate_through_floats},
    {F_LOG_NUMERIC_NUMERIC, op<bounded_logarithm>, {}, translate_through_floats},
    {F_NUMERIC_POWER, op<bounded_power>, {}, translate_through_floats},
    {F_POW_NUMERIC_NUMERIC, op<bounded_power>, {}, translate_through_floats},
    {F_POWER_NUMERIC_NUMERIC, op<bounded_power>, {}, translate_through_floats},

    {F_WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4, op<float_bucket>, {}, translate_width_bucket},
    {F_WIDTH_BUCKET_NUMERIC_NUMERIC_NUMERIC_INT4, op<decimal_bucket>, {}, translate_width_bucket},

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

    // Dates and times. Casts are named for their result and then their argument.
    {F_TIMESTAMP_DATE, op<date_to_local>}, {F_TIMESTAMPTZ_DATE, kDateAsInstant},
    {F_DATE_TIMESTAMP, op<local_to_date>}, {F_DATE_TIMESTAMPTZ, kInstantAsLocal, op<local_to_date>},
    {F_TIME_TIMESTAMP, op<local_to_time>}, {F_TIME_TIMESTAMPTZ, kInstantAsLocal, op<local_to_time>},
    {F_TIMESTAMP_TIMESTAMPTZ, kInstantAsLocal}, {F_TIMESTAMPTZ_TIMESTAMP, kLocalAsInstant},
    {F_TIMESTAMP_TIMESTAMP_INT4, op<round_timestamp>}, {F_TIMESTAMPTZ_TIMESTAMPTZ_INT4, op<round_timestamp>},
    {F_TIME_TIME_INT4, op<round_timestamp>},
    {F_INTERVAL_TIME, op<time_to_interval>}, {F_TIME_INTERVAL, op<interval_to_time>},
    {F_DATE_PLI, op<shift_date<1>>}, {F_DATE_MII, op<shift_date<-1>>}, {F_DATE_MI, op<subtract_dates>},
    {.function = F_DATE_PL_INTERVAL, .step = op<shift_local<1>>, .first = op<date_to_local>},
    {.function = F_DATE_MI_INTERVAL, .step = op<shift_local<-1>>, .first = op<date_to_local>},
    {.function = F_DATETIME_PL, .step = op<add_time_of_day>, .first = op<date_to_local>},
    {F_TIMESTAMP_PL_INTERVAL, op<shift_local<1>>}, {F_TIMESTAMP_MI_INTERVAL, op<shift_local<-1>>},
    {F_TIMESTAMPTZ_PL_INTERVAL, {op<shift_instant<1>>, Given::kSessionZone}},
    {F_TIMESTAMPTZ_MI_INTERVAL, {op<shift_instant<-1>>, Given::kSessionZone}},
    {F_TIMESTAMP_MI, op<subtract_timestamps>}, {F_TIMESTAMPTZ_MI, op<subtract_timestamps>},
    {F_TIME_PL_INTERVAL, op<shift_time<1>>}, {F_TIME_MI_INTERVAL, op<shift_time<-1>>}, {F_TIME_MI_TIME, op<subtract_times>},
    {F_INTERVAL_PL, op<add_intervals<1>>}, {F_INTERVAL_MI, op<add_intervals<-1>>}, {F_INTERVAL_UM, op<negate_interval>},
    {F_INTERVAL_MUL, op<scale_interval<false>>}, {F_INTERVAL_DIV, op<scale_interval<true>>},
    {F_MUL_D_INTERVAL, op<scale_interval<false>>, {}, translate_swapped},
    {F_ISFINITE_DATE, op<date_is_finite>}, {F_ISFINITE_TIMESTAMP, op<timestamp_is_finite>},
    {F_ISFINITE_TIMESTAMPTZ, op<timestamp_is_finite>}, {F_TO_TIMESTAMP_FLOAT8, op<epoch_to_instant>},
    {F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, op<bin_timestamp>},
    {F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, op<bin_timestamp>},
    {F_EXTRACT_TEXT_DATE, {}, {}, translate_extract}, {F_EXTRACT_TEXT_TIME, {}, {}, translate_extract},
    {F_EXTRACT_TEXT_TIMESTAMP, {}, {}, translate_extract}, {F_EXTRACT_TEXT_TIMESTAMPTZ, {}, {}, translate_extract},
    {F_EXTRACT_TEXT_INTERVAL, {}, {}, translate_extract},
    {F_DATE_PART_TEXT_TIME, {}, {}, translate_date_part}, {F_DATE_PART_TEXT_INTERVAL, {}, {}, translate_date_part},
    {F_DATE_PART_TEXT_TIMESTAMP, {}, {}, translate_date_part}, {F_DATE_PART_TEXT_TIMESTAMPTZ, {}, {}, translate_date_part},
    {F_DATE_TRUNC_TEXT_TIMESTAMP, op<truncate_local>, {}, translate_date_trunc},
    {F_DATE_TRUNC_TEXT_TIMESTAMPTZ, {op<truncate_instant>, Given::kSessionZone}, {}, translate_date_trunc},
    {F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, op<truncate_instant>, {}, translate_date_trunc},
    {F_TIMEZONE_TEXT_TIMESTAMPTZ, op<instant_to_local>, {}, translate_at_time_zone},
    {F_TIMEZONE_INTERVAL_TIMESTAMPTZ, op<instant_to_local>, {}, translate_at_time_zone},
    {F_TIMEZONE_TEXT_TIMESTAMP, op<local_to_instant>, {}, translate_at_time_zone},
    {F_TIMEZONE_INTERVAL_TIMESTAMP, op<local_to_instant>, {}, translate_at_time_zone},

    {F_AGE_TIMESTAMP_TIMESTAMP, {}, {}, translate_age}, {F_AGE_TIMESTAMPTZ_TIMESTAMPTZ, kInstantAsLocal, {}, translate_age},
    {F_TO_CHAR_TIMESTAMP_TEXT, {}, {}, translate_to_char}, {F_TO_CHAR_TIMESTAMPTZ_TEXT, kInstantAsLocal, {}, translate_to_char},

    // inet and cidr.
    {F_NETWORK_SUB, op<networks_nest<kGreater>>}, {F_NETWORK_SUBEQ, op<networks_nest<kGreater | kEqual>>},
    {F_NETWORK_SUP, op<networks_nest<kLess>>}, {F_NETWORK_SUPEQ, op<networks_nest<kLess | kEqual>>},
    {F_NETWORK_OVERLAP, op<networks_nest<kLess | kEqual | kGreater>>},

    // Arrays.
    {F_CARDINALITY, op<cardinality>}, {F_ARRAY_LENGTH, op<array_length>},
    {F_ARRAYCONTAINS, op<array_has<true>>, {}, translate_array_operator},
    {F_ARRAYCONTAINED, op<array_within>, {}, translate_array_operator},
    {F_ARRAYOVERLAP, op<array_has<false>>, {}, translate_array_operator},

    // jsonb.
    {F_JSONB_OBJECT_FIELD, op<json_field>}, {F_JSONB_OBJECT_FIELD_TEXT, op<json_field>, op<json_to_text>},
    {F_JSONB_ARRAY_ELEMENT, op<json_element>}, {F_JSONB_ARRAY_ELEMENT_TEXT, op<json_element>, op<json_to_text>},
    {F_JSONB_EXTRACT_PATH, {}, {}, translate_json_path}, {F_JSONB_EXTRACT_PATH_TEXT, {}, op<json_to_text>, translate_json_path},
    {F_JSONB_EXISTS, op<json_has>}, {F_JSONB_EXISTS_ANY, {}, {}, translate_json_has_any},
    {F_JSONB_EXISTS_ALL, {}, {}, translate_json_has_all},
    {F_JSONB_CONTAINS, op<json_contains>}, {F_JSONB_CONTAINED, op<json_within>}, {F_JSONB_TYPEOF, op<json_type_name>},
    {F_JSONB_ARRAY_LENGTH, op<json_length>}, {F_BOOL_JSONB, op<json_to_bool>}, {F_NUMERIC_JSONB, op<json_to_decimal>},
    {F_INT2_JSONB, op<json_to_decimal>, op<decimal_to_integer<int16_t>>},
    {F_INT4_JSONB, op<json_to_decimal>, op<decimal_to_integer<int32_t>>},
    {F_INT8_JSONB, op<json_to_decimal>, op<decimal_to_integer<int64_t>>},
    {F_FLOAT4_JSONB, op<json_to_decimal>, op<decimal_to_float<float>>},
    {F_FLOAT8_JSONB, op<json_to_decimal>, op<decimal_to_float<double>>},

    // jsonpath. The time zone matters only to methods that the device lacks.
    {F_JSONB_PATH_EXISTS_OPR, op<json_path_exists>, {}, translate_path_call},
    {F_JSONB_PATH_EXISTS, op<json_path_exists>, {}, translate_path_call},
    {F_JSONB_PATH_EXISTS_TZ, op<json_path_exists>, {}, translate_path_call},
    {F_JSONB_PATH_MATCH_OPR, op<json_path_matches>, {}, translate_path_call},
    {F_JSONB_PATH_MATCH, op<json_path_matches>, {}, translate_path_call},
    {F_JSONB_PATH_MATCH_TZ, op<json_path_matches>, {}, translate_path_call},

    // Full-text search.
    {F_TS_MATCH_VQ, {}, {}, translate_text_search}, {F_TS_MATCH_QV, {}, {}, translate_text_search},

    // bytea. Its primitives count bytes, which is what an immediate of zero means.
    {F_LENGTH_BYTEA, op<byte_length>}, {F_OCTET_LENGTH_BYTEA, op<byte_length>}, {F_BYTEACAT, op<concatenate>},
    {F_SUBSTRING_BYTEA_INT4_INT4, op<substring>}, {F_SUBSTRING_BYTEA_INT4, op<substring_from>},
    {F_SUBSTR_BYTEA_INT4_INT4, op<substring>}, {F_SUBSTR_BYTEA_INT4, op<substring_from>},
    {F_POSITION_BYTEA_BYTEA, op<position_in>}, {F_MD5_BYTEA, op<md5_of>},

    // Text.
    {F_LENGTH_TEXT, by_character<character_length>}, {F_CHAR_LENGTH_TEXT, by_character<character_length>},
    {F_CHARACTER_LENGTH_TEXT, by_character<character_length>},
    {.function = F_LENGTH_BPCHAR, .step = by_character<character_length>, .first = op<strip_padding>},
    {.function = F_CHAR_LENGTH_BPCHAR, .step = by_character<character_length>, .first = op<strip_padding>},
    {.function = F_CHARACTER_LENGTH_BPCHAR, .step = by_character<character_length>, .first = op<strip_padding>},
    {F_OCTET_LENGTH_TEXT, op<byte_length>}, {F_OCTET_LENGTH_BPCHAR, op<byte_length>},
    {F_SUBSTRING_TEXT_INT4_INT4, by_character<substring>}, {F_SUBSTRING_TEXT_INT4, by_character<substring_from>},
    {F_SUBSTR_TEXT_INT4_INT4, by_character<substring>}, {F_SUBSTR_TEXT_INT4, by_character<substring_from>},
    {F_LEFT, by_character<leftmost>}, {F_RIGHT, by_character<rightmost>},
    {F_VARCHAR_VARCHAR_INT4_BOOL, by_character<limit_varchar>},
    {.function = F_POSITION_TEXT_TEXT, .step = by_character<position_in>, .searches_text = true},
    {.function = F_STRPOS, .step = by_character<position_in>, .searches_text = true},
    {.function = F_SPLIT_PART, .step = by_character<split_part>, .searches_text = true},
    {.function = F_REPLACE, .step = by_character<replace_all>, .searches_text = true},
    {.function = F_STARTS_WITH, .step = by_character<has_prefix>, .searches_text = true},
    {F_BTRIM_TEXT_TEXT, by_character<trim<true, true>>}, {F_BTRIM_TEXT, op<strip_padding>, op<strip_leading_spaces>},
    {F_LTRIM_TEXT_TEXT, by_character<trim<true, false>>}, {F_LTRIM_TEXT, op<strip_leading_spaces>},
    {F_RTRIM_TEXT_TEXT, by_character<trim<false, true>>}, {F_RTRIM_TEXT, op<strip_padding>},
    {F_TEXTCAT, op<concatenate>}, {F_CONCAT, {}, {}, translate_concat}, {F_TEXT_BOOL, op<bool_to_text>},
    {F_CONCAT_WS, {}, {}, translate_separated_concat}, {F_MD5_TEXT, op<md5_of>},
    {F_LOWER_TEXT, {}, {}, translate_case_change<false>}, {F_UPPER_TEXT, {}, {}, translate_case_change<true>},
    {F_TEXTICLIKE, {}, {}, translate_ilike}, {F_TEXTICNLIKE, {}, op<logical_not>, translate_ilike},
    {F_BPCHARICLIKE, {}, {}, translate_ilike}, {F_BPCHARICNLIKE, {}, op<logical_not>, translate_ilike},
    {F_TEXTREGEXEQ, {}, {}, translate_regex}, {F_TEXTREGEXNE, {}, op<logical_not>, translate_regex},
    {F_BPCHARREGEXEQ, {}, {}, translate_regex}, {F_BPCHARREGEXNE, {}, op<logical_not>, translate_regex},
    {F_TEXTICREGEXEQ, {}, {}, translate_caseless_regex}, {F_TEXTICREGEXNE, {}, op<logical_not>, translate_caseless_regex},
    {F_BPCHARICREGEXEQ, {}, {}, translate_caseless_regex},
    {F_BPCHARICREGEXNE, {}, op<logical_not>, translate_caseless_regex},
    {F_REGEXP_LIKE_TEXT_TEXT, {}, {}, translate_regex}, {F_REGEXP_LIKE_TEXT_TEXT_TEXT, {}, {}, translate_regex},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT, {}, {}, translate_regex_replace},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT, {}, {}, translate_regex_replace},
    {F_SUBSTRING_TEXT_TEXT, {}, {}, translate_regex_group}, {F_REGEXP_SUBSTR_TEXT_TEXT, {}, {}, translate_regex_match},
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

const Ordering* find_ordering(Oid type) {
    return find_row(kOrderings, lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc);
}

const TextCast* find_text_cast(Oid type) {
    if (type_is_enum(type)) type = ANYENUMOID;
    const auto* cast =
        std::find_if(std::begin(kTextCasts), std::end(kTextCasts), [&](auto row) { return row.type == type; });
    return cast == std::end(kTextCasts) ? nullptr : cast;
}

std::span<const Recipe> all_recipes() { return kRecipes; }
std::span<const Ordering> all_orderings() { return kOrderings; }
std::span<const TextCast> all_text_casts() { return kTextCasts; }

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

Comparison comparison_of(Oid operator_oid) {
    if (const std::optional<Comparison> comparison = find_comparison(operator_oid)) return *comparison;
    elog(ERROR, "operator %u is not a comparison that a device has", operator_oid);
}

}  // namespace pg_gpu
