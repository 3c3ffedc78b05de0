// @?, @@, jsonb_path_exists() and jsonb_path_match(), with a constant path.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// By the call's step.
Operand translate_path_call(Translator& translator, const Call& call);

}  // namespace pg_gpu
