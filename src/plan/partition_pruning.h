// Prunes a table's partitions when a query runs, by the steps that PostgreSQL's planner makes for an Append.
//
// The steps are kept as a list of nodes that names tables by their OIDs, so that it is the same wherever it is copied.
#pragma once

#include "src/server.h"

#include <functional>

extern "C" {
#include "nodes/plannodes.h"
}

namespace pg_gpu {

// `info` may be null. NIL if it prunes nothing, or is not about one partitioned table alone.
List* pruning_steps(const PartitionPruneInfo* info, const List* range_table);

// PostgreSQL prunes when it starts the executor, and again at each scan by values that other nodes compute.
enum class PruningTime : uint8_t { kStart = 1, kScan };

bool prunes_at(const List* steps, PruningTime time);

// The value of an expression that reads no column, if it has one.
using ValueFinder = std::function<std::optional<NullableDatum>(const Node*)>;

// The partitions with rows that may match, in ascending order of OID. Nothing if a value was not found.
std::optional<Vector<Oid>> unpruned_partitions(const List* steps, PruningTime time, const ValueFinder& value_of);

}  // namespace pg_gpu
