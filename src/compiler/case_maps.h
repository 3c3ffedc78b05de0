// What lower() and upper() do under a collation, learnt by calling PostgreSQL's own functions on each character.
// A character whose mapping depends on its neighbours, or that was not tried, is unsure.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

struct CaseMapping {
    std::span<const uint8_t> table;  // a CaseMap
    bool looks_ahead;                // some unsure character changes what the one before it becomes

    [[nodiscard]] const CaseMap& map() const { return *at_offset<CaseMap>(table.data(), 0); }
};

// A CaseMap that lasts for the session. The entries are in order, and those below 256 are each for one code.
std::span<const uint8_t> lasting_case_map(Encoding encoding, std::span<const CaseMap::Entry> entries);

// It is made once in a session.
const CaseMapping& case_mapping(Oid collation, Encoding encoding, bool to_upper);

Operand map_to_case(Translator& translator, Operand text, Oid collation, bool to_upper);

template <bool kToUpper>
Operand translate_case_change(Translator& translator, const Call& call) {
    return map_to_case(translator, translator.translate(call.arguments[0]), call.collation, kToUpper);
}

}  // namespace pg_gpu
