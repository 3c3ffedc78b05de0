// Filling and dropping the cache for a table and everything that inherits from it.
#pragma once

#include "src/server.h"

namespace pg_gpu {

// `columns` lists names, or is null for all columns. Returns how many pages have them resident afterwards.
uint64_t load_tree(Oid relation, const Vector<const char*>* columns);

void drop_tree(Oid relation);

}  // namespace pg_gpu
