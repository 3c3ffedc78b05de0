// tsvector @@ tsquery, either way round.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

Operand translate_text_search(Translator& translator, const Call& call);

}  // namespace pg_gpu
