// The jsonb operators that take a constant list of keys.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

Operand translate_json_path(Translator& translator, const Call& call);
Operand translate_json_subscripts(Translator& translator, const SubscriptingRef* reference);
Operand translate_json_has_any(Translator& translator, const Call& call);
Operand translate_json_has_all(Translator& translator, const Call& call);

// Call it when `subject` is only tested for equality with these. If it has just come from ->> and none of them could
// be a number, it need not spell numbers out. A program that makes no strings runs in larger batches.
void simplify_json_text(ProgramBuilder& builder, Operand subject, std::span<const Value> strings);

}  // namespace pg_gpu
