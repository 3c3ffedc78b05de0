// What a device can know of a linguistic order.
//
// Most collations first compare strings letter by letter, whatever their case and accents, and some pass over
// punctuation. An *alphabet* gives each character that counts its place in that order. It is learnt by calling
// PostgreSQL's own comparison, and checked on every string of one or two characters.
#pragma once

#include "src/server.h"

namespace pg_gpu {

// A CaseMap whose mappings are places. It has printable ASCII, and in UTF-8 those Latin and Cyrillic letters that
// stand for one letter. It is empty for a collation with other rules.
std::span<const uint8_t> alphabet_of(Oid collation);

}  // namespace pg_gpu
