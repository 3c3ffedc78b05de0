// A table whose pages a scan reads: the scan's own, or one of the partitions that it reads as one.
//
// Such a scan numbers its partitions' blocks one after another, and names columns as the partitioned table does.
#pragma once

#include "src/compiler/column_set.h"

extern "C" {
#include "access/tupconvert.h"
#include "storage/block.h"
#include "utils/rel.h"
}

namespace pg_gpu {

struct ScannedTable {
    [[nodiscard]] AttrNumber own_attribute(AttrNumber attribute) const {
        return conversion != nullptr ? conversion->attrMap->attnums[attribute - 1] : attribute;
    }

    [[nodiscard]] ColumnSet own_columns(ColumnSet columns) const {
        columns.renumber([&](AttrNumber attribute) { return own_attribute(attribute); });
        return columns;
    }

    Relation relation;
    BlockNumber first_block = 0;
    // If its tuples are not in the partitioned table's form.
    TupleConversionMap* conversion = nullptr;
    TupleTableSlot* own_slot = nullptr;
};

}  // namespace pg_gpu
