// A scan's map while it is being put together.
#pragma once

#include "src/cache/scan_map.h"

extern "C" {
#include "access/tupdesc.h"
}

namespace pg_gpu {

struct MapDraft {
    // For one table, or for none until some are appended.
    MapDraft(Oid relation, BlockNumber end_block);
    MapDraft() = default;

    // The map must be of one table.
    void append(const ScanMap& map);

    // These two need the directory's lock.
    void add_column(const CachedTable& table, uint32_t position);
    // Has the streamed pages kept. A new segment also gets the columns that the table's others have, beside those that
    // are `listed` already, so that one version of a page serves all.
    void fill(const CachedTable& table, TupleDesc description, const PositionSet& listed);

    [[nodiscard]] const ScanMap* finish();

    ScanMap header{};
    Vector<ScanMap::Resident> residents;
    Vector<PageMask> masks;
    RunList streamed;
    Vector<ScanMap::Table> tables;
    Vector<ScanMap::Column> columns;
};

}  // namespace pg_gpu
