// A regular expression as the device's automaton, made from the one that PostgreSQL's own compiler builds.
#pragma once

#include "src/compiler/automaton.h"

namespace pg_gpu {

struct RegexAutomaton {
    Vector<uint8_t> table;
    const char* refusal;  // if the table is empty
};

// `options` are the letters that regexp_like takes.
RegexAutomaton regex_automaton(std::string_view pattern, std::string_view options, Oid collation, Encoding encoding);

}  // namespace pg_gpu
