// Recognises the clauses that compare one column with a constant, which the device tests on stored values.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

std::optional<RangeTest> as_range_test(Translator& translator, const Node* clause);

}  // namespace pg_gpu
