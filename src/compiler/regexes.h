// Regular expressions with a constant pattern.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// The third argument, if there is one, has the options.
Operand translate_regex(Translator& translator, const Call& call);
Operand translate_caseless_regex(Translator& translator, const Call& call);

// The third argument is the replacement, and the fourth, if there is one, has the options.
Operand translate_regex_replace(Translator& translator, const Call& call);
// The first group, or the whole match if the expression has none.
Operand translate_regex_group(Translator& translator, const Call& call);
Operand translate_regex_match(Translator& translator, const Call& call);

}  // namespace pg_gpu
