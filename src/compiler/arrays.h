// Arrays: constant ones, and operators on those in a row.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// The elements of a constant array.
struct Elements {
    // It has none if the builder refuses so many.
    Elements(ProgramBuilder& builder, Datum datum);

    Oid type;
    int16 length = 0;
    bool by_value = false;
    Datum* values = nullptr;
    bool* nulls = nullptr;
    int count = 0;
};

ElementType element_type(Oid type);

// @>, <@ and &&, by the call's recipe.
Operand translate_array_operator(Translator& translator, const Call& call);
Operand translate_array_subscript(Translator& translator, const SubscriptingRef* reference);
// ANY or ALL over an array that is not constant.
Operand translate_element_test(Translator& translator, const ScalarArrayOpExpr* test, Operand subject);

}  // namespace pg_gpu
