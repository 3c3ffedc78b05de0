// Three-valued logic and the conditional forms.
//
// The device evaluates every branch. These operators then pass on `undecided` only from an operand that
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
PORTABLE Value after_evaluating(Value result, Value other) { return other.is_undecided() ? other : result; }

PORTABLE Maybe<bool> is_null(Value a) {
    if (a.is_undecided()) return undecided;
    return a.is_null();
}

PORTABLE Value choose(Value condition, Value if_true, Value otherwise) {
    if (condition.is_undecided()) return condition;
    return condition.is_true() ? if_true : otherwise;
}

PORTABLE Value coalesce(Value a, Value b) { return a.is_null() ? b : a; }

}  // namespace pg_gpu
