// Where the rows of a scan's segments are on a query's device, and the shapes of their columns.
//
// Only the service knows that, and it is asked once for all of the scan's tables. A segment never changes, so a backend
// remembers the answers for a few large tables.
#pragma once

#include "src/cache/scan_map.h"
#include "src/engine/query_device.h"

namespace pg_gpu {

struct SegmentParts {
    Vector<Part> parts;           // by table, and then by first block
    Vector<uint32_t> table_ends;  // among them
    Vector<Shape> shapes;         // they mean nothing if there are no rows
    uint64_t rows = 0;
};

class ScannedSegments {
public:
    explicit ScannedSegments(uint32_t columns);

    // Starts the next table, with its segments in the cache. The map is null for one that has been pruned, and must
    // otherwise outlast this.
    void add_table(const ScanMap* map);
    // A segment of the query's own, of the last table. It has the scan's columns in order.
    void add_own(SegmentHandle handle, BlockNumber first_block);

    [[nodiscard]] bool has_masks() const { return !masks_.empty(); }
    // There are none if the query has failed.
    SegmentParts find_parts(QueryDevice& device);

private:
    struct Source {
        uint32_t table;
        BlockNumber first_block;
        SegmentUse use;
    };

    SegmentParts ask(QueryDevice& device, const ColumnPosition* uploaded_positions);

    uint32_t columns_;
    Vector<const ScanMap*> maps_;
    Vector<Source> sources_;
    Vector<PageMask> masks_;
    Vector<ColumnPosition> positions_;  // of the columns: in the query's own segments, and then in each table's
    bool has_own_ = false;
};

}  // namespace pg_gpu
