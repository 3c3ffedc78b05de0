// Where the rows of one table's segments are on a query's device, and the shapes of their columns.
//
// Only the service knows that. A segment never changes, so a backend remembers the answers for a few large tables.
#pragma once

#include "src/cache/scan_map.h"
#include "src/engine/query_device.h"

namespace pg_gpu {

struct SegmentParts {
    struct Source {
        SegmentUse use;
        BlockNumber first_block;
    };

    // For the first so many of the map's columns. Each is empty if the query has failed.
    static SegmentParts of_cache(QueryDevice& device, Oid relation, const ScanMap& map, uint32_t columns);
    static SegmentParts of_query(QueryDevice& device, Vector<Source> sources, uint32_t columns);

    void merge(const SegmentParts& other);

    Vector<Part> parts;  // in heap order
    Vector<BlockNumber> first_blocks;
    Vector<Shape> shapes;  // they mean nothing if there are no rows
    uint64_t rows = 0;
};

}  // namespace pg_gpu
