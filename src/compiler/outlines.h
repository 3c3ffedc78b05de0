// What a device can know of a linguistic order.
//
// Most collations first compare strings character by character, whatever their case, and some pass over punctuation.
// A string's *outline* has a byte for the place of each character that counts, so two strings whose outlines differ are
// in their outlines' bytewise order. Only strings of printable ASCII have one.
#pragma once

#include "src/compiler/key_terms.h"

namespace pg_gpu {

// The key's outline, which is NULL if it has none or finds no scratch memory. That may differ from pass to pass. There
// is no result for a type that is no string, or a collation with other rules.
std::optional<OrderTerm> outline_of(const Term* value, Oid type, Oid order, Oid collation);

}  // namespace pg_gpu
