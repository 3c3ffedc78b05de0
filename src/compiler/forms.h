// The expression forms that are built on a comparison, and casts by way of text.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

Operand translate_null_if(Translator& translator, const NullIfExpr* form);
Operand translate_distinct(Translator& translator, const DistinctExpr* form);
Operand translate_extreme(Translator& translator, const MinMaxExpr* form);
Operand translate_boolean_test(Translator& translator, const BooleanTest* form);
Operand translate_row_comparison(Translator& translator, const RowCompareExpr* form);
Operand translate_text_cast(Translator& translator, const CoerceViaIO* form);

// The call's step, with its two arguments the other way round.
Operand translate_swapped(Translator& translator, const Call& call);

// concat() and concat_ws(), which pass over NULLs.
Operand translate_concat(Translator& translator, const Call& call);
Operand translate_separated_concat(Translator& translator, const Call& call);

Operand translate_width_bucket(Translator& translator, const Call& call);

}  // namespace pg_gpu
