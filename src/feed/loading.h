// Filling and dropping the cache for a table and everything that inherits from it.
#pragma once

#include "src/cache/survey.h"

namespace pg_gpu {

// Sends a survey's streamed pages to the devices only to be kept, for as long as there is room.
void load_pages(Relation relation, Snapshot snapshot, const ScanMap& map, ScanStatistics& statistics);

// For a scan that loaded its table and still has to stream much of it. For a while no plan counts on a load.
void note_futile_load(Relation relation);

// Raises unless it is one of the kinds that the two below take.
void check_is_table(Oid relation);

// `columns` lists names, or is null for all columns. Returns how many pages have them resident afterwards.
uint64_t load_tree(Oid relation, const Vector<const char*>* columns);

void drop_tree(Oid relation);

}  // namespace pg_gpu
