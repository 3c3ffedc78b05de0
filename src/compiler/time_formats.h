// to_char of a timestamp, for the patterns that name days and times in numbers and in English.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// The call's step, if it has one, makes its argument a local time.
Operand translate_to_char(Translator& translator, const Call& call);

}  // namespace pg_gpu
