// Comparing and ranking text under a linguistic collation, by its alphabet (alphabet.h).
#pragma once

#include "src/compiler/key_terms.h"

namespace pg_gpu {

// Whether the comparison needs more of the collation than the order of bytes.
bool is_linguistic(const Comparison& comparison, Oid collation);

// These refuse a collation that has no alphabet. The second gives Ranks.
Operand compare_by_alphabet(Translator& translator, Operand left, Operand right, uint8_t relations, Oid collation);
Operand rank_by_alphabet(Translator& translator, Operand text, Oid collation);

// A string's *outline* has a byte for the place of each character that counts, so two strings whose outlines differ are
// in their outlines' bytewise order. It is NULL if the string has a character with no place, or finds no scratch
// memory, which may differ from pass to pass. There is no result for a type that is no string, or a collation with no
// alphabet.
std::optional<OrderTerm> outline_of(const Term* value, Oid type, Oid order, Oid collation);

}  // namespace pg_gpu
