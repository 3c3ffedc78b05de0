// tsvector @@ tsquery, either way round.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

Operand translate_text_search(Translator& translator, const Call& call);

// For a clause that searches a column with a constant query: searches for single words that every match has. They are
// far cheaper, and leave the whole query few rows. Any other clause has none.
Vector<const Node*> searches_implied_by(const Translator& translator, const Node* clause);

}  // namespace pg_gpu
