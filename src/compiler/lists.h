// IN, ANY and ALL.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

Operand translate_list_test(Translator& translator, const ScalarArrayOpExpr* test);

}  // namespace pg_gpu
