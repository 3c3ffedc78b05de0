// LIKE and ILIKE. A constant pattern becomes an automaton; any other is matched as it stands.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

Operand translate_like(Translator& translator, const Call& call);
Operand translate_ilike(Translator& translator, const Call& call);

}  // namespace pg_gpu
