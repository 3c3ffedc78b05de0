// The jsonb operators that take a constant list of keys.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

Operand translate_json_path(Translator& translator, const Call& call);
Operand translate_json_subscripts(Translator& translator, const SubscriptingRef* reference);
Operand translate_json_has_any(Translator& translator, const Call& call);
Operand translate_json_has_all(Translator& translator, const Call& call);

}  // namespace pg_gpu
