// A scan's map while it is being put together.
#pragma once

#include "src/cache/scan_map.h"

extern "C" {
#include "access/tupdesc.h"
}

namespace pg_gpu {

struct MapDraft {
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
    Vector<ScanMap::Column> columns;
};

}  // namespace pg_gpu
