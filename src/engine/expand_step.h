// Repeats each of a flow's rows for the values of its sets.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// As many rows for each of a stored table's as a term says.
struct Copies {
    // The query fails if the counts' average is past the limit.
    Copies(Engine& engine, Flow& rows, const Term* count, const Limit& limit = limits::kQueryRows);

    Flow flow;          // it has no columns yet
    const Term* row;    // that each is a copy of
    const Term* index;  // among that row's copies
};

// `columns` are the input's.
Flow expand_rows(Engine& engine, Flow input, const QueryNode::Expand& expand, std::span<const ColumnId> columns);

}  // namespace pg_gpu
