// Terms that the steps of a query build for themselves: choices, and arithmetic on the numbers of rows.
#pragma once

#include "src/compiler/terms.h"

namespace pg_gpu {

inline const Term* null_term() { return literal_term(absent(null)); }

inline const Term* if_else(const Term* condition, const Term* value, const Term* otherwise) {
    Shape shape = value->shape.with(otherwise->shape);
    if (condition->shape.may_be_undecided()) shape = shape.with(Shape::of(absent(undecided)));
    return operation_term(op<choose>, {condition, value, otherwise}, shape);
}
inline const Term* only_if(const Term* condition, const Term* value) { return if_else(condition, value, null_term()); }
inline const Term* or_else(const Term* value, const Term* otherwise) {
    return operation_term(op<coalesce>, {value, otherwise}, value->shape.with(otherwise->shape));
}
inline const Term* is_null_term(const Term* value) { return test_term(op<is_null>, {value}); }
inline const Term* is_present_term(const Term* value) { return test_term(op<logical_not>, {is_null_term(value)}); }
inline const Term* is_undecided_term(const Term* value) {
    return operation_term(op<is_undecided>, {value}, Shape::integers(0, 1));
}

inline const Term* compared(const Term* a, uint8_t relations, const Term* b) {
    return test_term(op<compare_integers>, {a, b}, relations);
}
inline const Term* integer_operation(Primitive operation, const Term* a, const Term* b) {
    return operation_term(operation, {a, b}, Shape::any_integer());
}
inline const Term* plus(const Term* a, const Term* b) { return integer_operation(op<add_integers<int64_t>>, a, b); }
inline const Term* plus(const Term* a, int64_t b) { return b == 0 ? a : plus(a, integer_term(b)); }
inline const Term* minus(const Term* a, const Term* b) {
    return integer_operation(op<subtract_integers<int64_t>>, a, b);
}
inline const Term* least_of(const Term* a, const Term* b) { return if_else(compared(b, kLess, a), b, a); }
inline const Term* greatest_of(const Term* a, const Term* b) { return if_else(compared(a, kLess, b), b, a); }
inline const Term* as_float(const Term* integer) {
    return operation_term(op<integer_to_float<double>>, {integer}, Shape::any_integer());
}

// For a number that is known to be present, and from 0 to `most`.
inline const Term* up_to(const Term* number, int64_t most) { return with_shape(number, Shape::integers(0, most)); }

// The first row from `first` up to `end` of a sorted column that does not come before the target, or `end`.
inline const Term* search_term(const SortedSearch& search, const Term* target, const Term* first, const Term* end) {
    return table_term(op<search_sorted>, {target, first, end}, Shape::any_integer(), search);
}

// In a column of integers that rise.
inline const Term* search_term(const Column& sorted, uint32_t rows, const Term* target, bool passes_equals) {
    return search_term({{sorted, KeyForm::kInteger, false, false}, passes_equals}, target, integer_term(0),
                       integer_term(rows));
}

}  // namespace pg_gpu
