// IN, ANY and ALL.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// Adds a table of canonical values for `in_set` to the program, and returns its offset.
int64_t add_set(ProgramBuilder& builder, const Vector<Value>& values, Primitive in_set);

Operand translate_list_test(Translator& translator, const ScalarArrayOpExpr* test);

}  // namespace pg_gpu
