#include "src/planner/approximate_indexes.h"

#include "src/planner/plan_walk.h"

extern "C" {
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

// PostgreSQL's own access methods are exact.
bool may_approximate(Oid method) { return method >= FirstGenbkiObjectId; }

bool is_approximate_scan(const Plan* plan) {
    Oid index = InvalidOid;
    if (IsA(plan, IndexScan) && as<IndexScan>(plan)->indexorderby != NIL) index = as<IndexScan>(plan)->indexid;
    if (IsA(plan, IndexOnlyScan) && as<IndexOnlyScan>(plan)->indexorderby != NIL)
        index = as<IndexOnlyScan>(plan)->indexid;
    HeapTuple row = OidIsValid(index) ? SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index)) : nullptr;
    return row != nullptr && may_approximate(as<FormData_pg_class>(GETSTRUCT(row))->relam);
}

}  // namespace

EVERY_QUERY bool has_approximate_path(const RelOptInfo* table) {
    return std::ranges::any_of(each<IndexPath>(table->pathlist), [](const IndexPath* path) {
        return IsA(path, IndexPath) && path->indexorderbys != NIL && may_approximate(path->indexinfo->relam);
    });
}

bool uses_approximate_index(const PlannedStmt& statement) { return any_plan_in(statement, is_approximate_scan); }

}  // namespace pg_gpu
