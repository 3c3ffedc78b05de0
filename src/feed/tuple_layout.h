// Tells the deform kernel how to get a set of columns out of a table's tuples.
#pragma once

#include "kernels/scan/pack.h"
#include "src/compiler/column_set.h"

extern "C" {
#include "access/tupdesc.h"
}

namespace pg_gpu {

struct TupleLayout {
    TupleLayout(TupleDesc table, const ColumnSet& columns);

    Vector<uint8_t> block;  // the Attributes, then the bytes of their missing values
    uint32_t attribute_count = 0;
    Vector<FreshColumn> columns;          // their positions are in order
    size_t row_bytes = sizeof(uint32_t);  // of device memory, once deformed
};

}  // namespace pg_gpu
