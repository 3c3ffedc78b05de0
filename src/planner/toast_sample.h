// Finds the columns whose values are often TOASTed, and so leave their rows to the host. The statistics cannot tell:
// they take a pointer to such a value for a short string.
#pragma once

#include "src/compiler/column_set.h"

extern "C" {
#include "nodes/pathnodes.h"
#include "utils/relcache.h"
}

namespace pg_gpu {

// The share of a table's rows that the host must recheck for their TOASTed values: those that have one in a clause's
// column, and pass the other clauses. It reads a few pages, but only of a table that has much TOASTed data.
double toasted_share(PlannerInfo* root, const RelOptInfo* table, Relation relation, const List* clauses,
                     const ColumnSet& columns);

// Whether an expression over a table reads a TOASTed value in a tenth of its rows or more.
bool is_often_toasted(Oid table, const Node* expression);

}  // namespace pg_gpu
