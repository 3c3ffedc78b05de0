// Three-valued logic and the conditional forms.
//
// The device evaluates every branch. These primitives then pass on `undecided` only from an operand that
// PostgreSQL, going left to right and stopping early, would have evaluated.
#pragma once

#include "kernels/values/value.h"

namespace pg_gpu {

PORTABLE bool logical_not(bool a) { return !a; }

PORTABLE Value logical_and(Value a, Value b) {
    if (a.is_undecided() || a.is_false()) return a;
    return b.is_true() ? a : b;
}

PORTABLE Value logical_or(Value a, Value b) {
    if (a.is_undecided() || a.is_true()) return a;
    return b.is_false() ? a : b;
}

// `result`, where PostgreSQL also evaluates `other` and ignores its value.
PORTABLE Value after_evaluating(Value result, Value other) { return other.is_undecided() ? absent(undecided) : result; }

PORTABLE Maybe<bool> is_null(Value a) {
    if (a.is_undecided()) return undecided;
    return a.is_null();
}

PORTABLE bool is_undecided(Value a) { return a.is_undecided(); }

PORTABLE Value choose(Value condition, Value if_true, Value otherwise) {
    if (condition.is_undecided()) return condition;
    return condition.is_true() ? if_true : otherwise;
}

// IS TRUE and IS FALSE.
template <bool kWanted>
PORTABLE Maybe<bool> is_truth(Value a) {
    if (a.is_undecided()) return undecided;
    return kWanted ? a.is_true() : a.is_false();
}

PORTABLE Maybe<bool> is_distinct(Value a, Value b, Value are_equal) {
    if (a.is_undecided() || b.is_undecided() || are_equal.is_undecided()) return undecided;
    return a.is_null() || b.is_null() ? a.is_null() != b.is_null() : are_equal.is_false();
}

// For GREATEST and LEAST, which pass over NULLs and keep the first of equals.
PORTABLE Value prefer(Value first, Value second, Value second_wins) {
    if (first.is_undecided() || second.is_undecided() || second_wins.is_undecided()) return absent(undecided);
    return first.is_null() || second_wins.is_true() ? second : first;
}

PORTABLE Value coalesce(Value a, Value b) { return a.is_null() ? b : a; }

}  // namespace pg_gpu
