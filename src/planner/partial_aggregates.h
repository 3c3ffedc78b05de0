// Aggregates whose value over many rows follows from their values over parts of them. Grouping sets use these to go
// over their input once, and then over its finest groups.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/primnodes.h"
}

namespace pg_gpu {

// The aggregates to compute for each part. None if the result would not be exact.
Vector<Aggref*> parts_of(const Aggref* call);

// The aggregate that combines the values of one of those, which are in `column`.
Aggref* combining(const Aggref* part, Node* column);

// The call's value, from its parts' combined ones.
Node* from_parts(const Aggref* call, std::span<Node* const> combined);

// count(*), of the rows that pass a filter, if there is one.
Aggref* count_where(Node* filter);
Node* zero_if_null(Node* count);

}  // namespace pg_gpu
