// pg_trgm's similarity(), % and <->, of a text and a constant.
#pragma once

#include "src/compiler/kinds/extensions.h"

namespace pg_gpu {

extern const Extension kPgTrgm;

// pg_trgm.similarity_threshold, or 0 until this session has translated a %.
double similarity_threshold();

}  // namespace pg_gpu
