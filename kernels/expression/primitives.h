// The instruction set: every primitive that a program can apply. Its opcode is its place in this list.
//
// The basic primitives come first, and have a kernel of their own, so that the rest cost simple filters nothing. Those
// that whole queries add have another.
#pragma once

#include "kernels/kinds/collation/order.h"
#include "kernels/kinds/jsonpath/tests.h"
#include "kernels/kinds/long_text/shared_automaton.h"
#include "kernels/kinds/places/figure.h"
#include "kernels/kinds/places/globe.h"
#include "kernels/kinds/text_search/match.h"
#include "kernels/kinds/trigrams/similarity.h"
#include "kernels/kinds/vectors/distance.h"
#include "kernels/tables/group_cells.h"
#include "kernels/tables/key_index.h"
#include "kernels/tables/searches.h"
#include "kernels/tables/top_scores.h"
#include "kernels/values/array.h"
#include "kernels/values/bounded.h"
#include "kernels/values/calendar.h"
#include "kernels/values/decimal_division.h"
#include "kernels/values/digests.h"
#include "kernels/values/json.h"
#include "kernels/values/keys.h"
#include "kernels/values/logic.h"
#include "kernels/values/rewriting.h"
#include "kernels/values/set.h"
#include "kernels/values/statistics.h"
#include "kernels/values/text.h"
#include "kernels/values/time_text.h"

namespace pg_gpu {

template <auto... kFunctions>
struct PrimitiveList {
    static constexpr int kCount = sizeof...(kFunctions);
};

// clang-format off
using Primitives = PrimitiveList<
    logical_not, logical_and, logical_or, after_evaluating, is_null, choose, coalesce,
    is_truth<true>, is_truth<false>, is_distinct, prefer,

    compare_integers, integer_to_bool, integer_remainder, bitwise_and,
    fit_integer<int16_t>, fit_integer<int32_t>,
    add_integers<int16_t>, add_integers<int32_t>, add_integers<int64_t>,
    subtract_integers<int16_t>, subtract_integers<int32_t>, subtract_integers<int64_t>,
    multiply_integers<int16_t>, multiply_integers<int32_t>, multiply_integers<int64_t>,
    divide_integers<int32_t>, divide_integers<int64_t>,

    float4_from_key, float8_from_key, compare_floats, float_rank,
    add_floats<double>, subtract_floats<double>, multiply_floats<double>, divide_floats<double>,
    integer_to_float<double>,

    compare_decimals, add_decimals, subtract_decimals, multiply_decimals, integer_to_decimal,
    date_among_timestamps, date_field,
    bitwise_not,

    // The time of these depends on the size of their operands.
    in_integer_set, in_wide_set, compare_bytes, strip_padding, run_automaton, in_bytes_set,  // the last basic primitive

    gather_cell, gather_integer, store_cell, note_number, recall_number, mark_row, is_marked, has_code, find_row,
    group_cell, read_accumulator, append_key, short_bytes_code, append_short_key, offer_rank, may_be_top, with_scale,
    add_plain, subtract_plain, multiply_plain, multiply_plain_by_sum<1>, multiply_plain_by_sum<-1>,
    // The time of these depends on the size of their operands.
    keep_bytes, mix_key, confirm_key, same_key,  // the last primitive of a whole query's kernel

    read_decimal_sum, read_float_sum<float>, read_float_sum<double>, decimal_rank, uuid_rank,
    is_undecided, place_key, search_sorted, locate_row,
    unless_toasted, of_any_size, ranks_of_bounded, ranks_in_order, earliest_rank,
    interval_part, interval_of_parts, decimal_root, pair_floats, float_bucket, decimal_bucket,

    divide_integers<int16_t>, negate_integer<int16_t>, negate_integer<int32_t>, negate_integer<int64_t>,
    integer_magnitude<int16_t>, integer_magnitude<int32_t>, integer_magnitude<int64_t>,
    bitwise_or, bitwise_xor, bytes_rank,
    shift_bits<int16_t, true>, shift_bits<int32_t, true>, shift_bits<int64_t, true>,
    shift_bits<int32_t, false>, shift_bits<int64_t, false>,

    add_floats<float>, subtract_floats<float>, multiply_floats<float>, divide_floats<float>,
    negate_float, float8_to_float4, integer_to_float<float>,
    float_to_integer<int16_t>, float_to_integer<int32_t>, float_to_integer<int64_t>,
    float_magnitude, float_sign, round_float, float_floor, float_ceiling, truncate_float,
    square_root, to_radians, to_degrees,

    compare_bounded, negate_bounded, bounded_magnitude, add_bounded, subtract_bounded, multiply_bounded,
    divide_bounded, bounded_square_root, bounded_to_radians, bounded_to_degrees, bounded_atan2, bounded_power,
    bounded_logarithm,
    angle_from_degrees, angle_in_degrees, decimal_to_bounded, allow_for_decimal_rounding,
    step_of_bounded<double, float_sign>, step_of_bounded<double, round_float>, step_of_bounded<double, float_floor>,
    step_of_bounded<double, float_ceiling>, step_of_bounded<double, truncate_float>,
    step_of_bounded<int64_t, float_to_integer<int32_t>>, step_of_bounded<int64_t, float_to_integer<int64_t>>,
    library_function<Function::kSin>, library_function<Function::kCos>, library_function<Function::kTan>,
    library_function<Function::kCot>, library_function<Function::kAsin>, library_function<Function::kAcos>,
    library_function<Function::kAtan>, library_function<Function::kExp>, library_function<Function::kLn>,
    library_function<Function::kLog10>, library_function<Function::kCbrt>, library_function<Function::kSinh>,
    library_function<Function::kCosh>, library_function<Function::kTanh>,

    negate_decimal, strip_trailing_zeros, constrain_decimal, round_decimal, round_decimal_wholly, truncate_decimal,
    decimal_towards<-1>, decimal_towards<0>, decimal_towards<1>, decimal_magnitude, decimal_sign,
    divide_decimals, divide_decimals_wholly<true>, divide_decimals_wholly<false>,
    decimal_to_integer<int16_t>, decimal_to_integer<int32_t>, decimal_to_integer<int64_t>,
    decimal_to_float<float>, decimal_to_float<double>, float_to_decimal<6>, float_to_decimal<15>,

    local_to_instant, date_to_instant, instant_to_local, date_to_local, local_to_date, local_to_time,
    round_timestamp, date_is_finite, timestamp_is_finite, shift_date<1>, shift_date<-1>, subtract_dates,
    add_time_of_day, shift_instant<1>, shift_instant<-1>, shift_local<1>, shift_local<-1>, bin_timestamp,
    epoch_to_instant, local_field, interval_field, interval_epoch_as_float, field_as_float,
    truncate_local, truncate_instant, age_of, instant_in_zone, local_in_zone, truncate_in_zone,
    interval_length, add_intervals<1>, add_intervals<-1>, negate_interval, scale_interval<true>, scale_interval<false>,
    subtract_timestamps, time_to_interval, subtract_times, shift_time<1>, shift_time<-1>, interval_to_time,

    // So does that of all the rest.
    like, byte_length, character_length, substring_from, substring, leftmost, rightmost, limit_varchar, has_prefix,
    position_in, split_part, trim<true, true>, trim<true, false>, trim<false, true>, strip_leading_spaces,
    concatenate, replace_all, rewrite_matches, extract_match, map_case,
    decimal_to_text, integer_to_text, bool_to_text, text_to_decimal, text_to_bool,
    text_to_integer<int16_t>, text_to_integer<int32_t>, text_to_integer<int64_t>,
    text_to_float<float>, text_to_float<double>,
    format_local, date_to_text, text_to_date, uuid_to_text, text_to_uuid, enum_to_text, text_to_enum, md5_of,

    compare_uuids, enum_rank, compare_networks, networks_nest<kLess>, networks_nest<kLess | kEqual>,
    networks_nest<kGreater>, networks_nest<kGreater | kEqual>, networks_nest<kLess | kEqual | kGreater>,

    cardinality, array_length, array_item, array_element, test_elements, array_has<true>, array_has<false>,
    array_within,

    json_field, json_element, json_step, json_to_decimal, json_to_bool, json_to_text, json_text_is_null,
    json_to_word, parse_json_text<true>, parse_json_text<false>, json_type_name,
    json_contains, json_within, json_has, compare_json, json_length, json_as_document,

    // Those of kernels/kinds/.
    share_automaton, compare_alphabetically, alphabetical_ranks, has_lexeme,
    // From here on, a row may take microseconds.
    matches_search, trigram_similarity, is_similar, json_path_exists, json_path_matches,

    sum_vectors<Metric::kEuclidean, false>, sum_vectors<Metric::kEuclidean, true>, vector_distance<Metric::kEuclidean>,
    sum_vectors<Metric::kTaxicab, false>, sum_vectors<Metric::kTaxicab, true>, vector_distance<Metric::kTaxicab>,
    sum_vectors<Metric::kInnerProduct, false>, sum_vectors<Metric::kInnerProduct, true>, vector_distance<Metric::kInnerProduct>,
    sum_vectors<Metric::kCosine, false>, sum_vectors<Metric::kCosine, true>, vector_distance<Metric::kCosine>,

    boxes_overlap, is_within, intersect, are_near, locate_in_figure, locate_in_listed_figure, cell_of_point,
    are_near_on_globe, globe_boxes_overlap>;
// clang-format on

}  // namespace pg_gpu
