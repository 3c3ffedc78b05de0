// Regular expressions with a constant pattern.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// The third argument, if there is one, has the options.
Operand translate_regex(Translator& translator, const Call& call);
Operand translate_caseless_regex(Translator& translator, const Call& call);

}  // namespace pg_gpu
