// Filling and dropping the cache for a table and everything that inherits from it.
#pragma once

#include "src/cache/survey.h"
#include "src/feed/scan_context.h"

namespace pg_gpu {

// Sends a survey's streamed pages to the devices only to be kept, for as long as there is room.
void load_pages(Relation relation, Snapshot snapshot, const ScanMap& map, ScanStatistics& statistics);

// The same with the help of parallel workers, if the pages are many and the settings allow some.
void load_pages_in_parallel(Relation relation, Snapshot snapshot, const ScanMap& map, ScanStatistics& statistics);
int load_workers(double pages);
// Sends them to a query's device instead, for as long as `goes_on` is true.
void load_pages_for_query(Relation relation, Snapshot snapshot, const ScanMap& map, const ColumnSet& columns,
                          SegmentOwner& owner, const bool& goes_on, ScanStatistics& statistics);
// For a scan that loaded its table and still has to stream much of it. For a while no plan counts on a load.
void note_futile_load(Relation relation);

// Raises unless it is one of the kinds that the two below take.
void check_is_table(Oid relation);

// `columns` lists names, or is null for all columns. Returns how many pages have them resident afterwards.
uint64_t load_tree(Oid relation, const Vector<const char*>* columns);

void drop_tree(Oid relation);

}  // namespace pg_gpu
