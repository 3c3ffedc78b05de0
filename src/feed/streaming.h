// Sends the pages that a survey found missing to a device, only so that it keeps their columns.
//
// If the pages are many, and the settings allow some, parallel workers help.
#pragma once

#include "src/cache/survey.h"
#include "src/feed/scan_context.h"

namespace pg_gpu {

// For so many of a table's pages, with their share of its TOAST table.
int streaming_workers(Relation relation, double pages);

// For as long as the cache has room.
void stream_into_cache(Relation relation, Snapshot snapshot, const ScanMap& map, int workers,
                       ScanStatistics& statistics);

// Until the owner is told that a chunk has no segment.
void stream_into_query(Relation relation, Snapshot snapshot, const ScanMap& map, const ColumnSet& columns,
                       SegmentOwner& owner, ScanStatistics& statistics);

}  // namespace pg_gpu
