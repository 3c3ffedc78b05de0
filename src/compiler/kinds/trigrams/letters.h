// Which characters pg_trgm takes for parts of words in this database, and their lower case.
#pragma once

#include "src/server.h"

#include "kernels/values/text.h"

namespace pg_gpu {

// A CaseMap that drops all other characters. It is made once in a session.
std::span<const uint8_t> trigram_letters(Encoding encoding);

}  // namespace pg_gpu
