// Brings a query's rows back from its device.
#pragma once

#include "src/engine/engine.h"

extern "C" {
#include "utils/tuplestore.h"
}

namespace pg_gpu {

// Adds the rows to `result`, a window at a time. If the query fails meanwhile, they are incomplete.
void deliver_rows(Engine& engine, Flow flow, std::span<const ColumnId> columns, TupleDesc description,
                  Tuplestorestate* result);

}  // namespace pg_gpu
