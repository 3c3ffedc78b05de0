// Decides, when a scan starts, which of its pages the cache can serve, and pins their segments.
//
// A page is served only if (1) the writers within its segment's horizon have ended for the snapshot, and (2) the
// follower has read to the end of WAL as it was after the snapshot was taken, and saw no change after the segment's
// stamp. A query takes its predicate lock on the table before it asks.
#pragma once

#include "src/cache/scan_map.h"
#include "src/compiler/column_set.h"
#include "src/runtime/scan_statistics.h"

extern "C" {
#include "utils/rel.h"
#include "utils/snapshot.h"
}

namespace pg_gpu {

// Knows of pages on which no row can match.
class PageFilter {
public:
    // The others, in ascending order.
    virtual std::span<const ScanMap::Run> candidates() = 0;

protected:
    ~PageFilter() = default;
};

struct SurveyRequest {
    enum Purpose : uint8_t {
        kScan,  // this and a load count as a use
        kRescan,
        kBackground,  // these two wait for the follower each time
        kLoad,        // it may evict anything
    };

    Relation relation;
    Snapshot snapshot;
    BlockNumber end_block;
    const ColumnSet& columns;
    uint32_t required_columns;  // the first so many; the rest are wanted for output
    Purpose purpose;
    const char* bypass;                // a reason not to consult the cache, or null
    PageFilter* filter = nullptr;      // of the pages to stream
    std::optional<uint32_t> device{};  // if only its segments are of use
};

struct SegmentPins;

struct Survey {
    const ScanMap* map;
    const char* bypass;  // why the cache was not consulted, or null
    SegmentPins* pins;   // they belong to the resource owner that was current

    static Survey take(const SurveyRequest& request, ScanStatistics& statistics);
    void release();
};

// For the planner.
struct Residency {
    uint64_t pages;       // that have the first `required` columns resident
    uint64_t free_bytes;  // in the caches of all devices

    static Residency of(Relation relation, const ColumnSet& columns, uint32_t required);
};

}  // namespace pg_gpu
