// The aggregates that a whole query can compute.
#pragma once

#include "src/compiler/datums.h"

extern "C" {
#include "nodes/primnodes.h"
}

namespace pg_gpu {

struct AggregateCall {
    enum Kind : uint8_t { kCount, kSum, kAverage, kExtreme };

    Kind kind;
    Node* argument;  // NULL for a row that its FILTER leaves out; null if it counts all rows
    Oid order;       // of an extreme, which is the first value in it
    Oid distinct;    // the equality of its DISTINCT, if it has one

    static std::optional<AggregateCall> of(const Aggref* call);
};

// Why the device cannot compute it, or null.
const char* why_not_an_aggregate(const Aggref* call);

}  // namespace pg_gpu
