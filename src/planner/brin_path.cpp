#include "src/planner/brin_path.h"

#include "src/node_walk.h"
#include "src/planner/path_walk.h"

extern "C" {
#include "catalog/pg_am.h"
#include "optimizer/pathnode.h"
}

namespace pg_gpu {
namespace {

constexpr double kMaxSelectivity = 0.8;

// The index is read once, so its keys must be the same for every rescan.
bool has_fixed_keys(const IndexPath& index) {
    const std::span<IndexClause*> clauses = each<IndexClause>(index.indexclauses);
    return std::none_of(clauses.begin(), clauses.end(),
                        [](const IndexClause* one) { return depends_on_executor(as<Node>(one->rinfo->clause)); });
}

// By the time that joins and aggregates are planned, a GpuScan may have displaced the path that it has as its child.
IndexPath* index_under(const Path* path) {
    path = without_projection(path);
    if (IsA(path, CustomPath) && as<CustomPath>(path)->custom_paths != NIL)
        return index_under(each<Path>(as<CustomPath>(path)->custom_paths).front());
    const Path* source = IsA(path, BitmapHeapPath) ? as<BitmapHeapPath>(path)->bitmapqual : nullptr;
    return source != nullptr && IsA(source, IndexPath) && path->param_info == nullptr ? as<IndexPath>(source) : nullptr;
}

EVERY_QUERY IndexPath* find_among(const List* paths, const RelOptInfo* table) {
    for (const Path* path : each<Path>(paths)) {
        IndexPath* index = index_under(path);
        if (index != nullptr && index->path.parent == table && index->indexinfo->relam == BRIN_AM_OID &&
            index->indexselectivity <= kMaxSelectivity && has_fixed_keys(*index)) {
            return index;
        }
    }
    return nullptr;
}

}  // namespace

// At about the cost of a sequential scan, a bitmap scan is dropped for its later start, but its parallel form is kept.
EVERY_QUERY IndexPath* find_brin_path(const RelOptInfo* table) {
    IndexPath* index = find_among(table->pathlist, table);
    return index != nullptr ? index : find_among(table->partial_pathlist, table);
}

Path* brin_child_path(PlannerInfo* root, RelOptInfo* table, IndexPath* index) {
    return &create_bitmap_heap_path(root, table, &index->path, nullptr, 1, 0)->path;
}

Plan* brin_child_plan(Plan* planned) {
    while (!IsA(planned, BitmapIndexScan)) planned = planned->lefttree;
    return planned;
}

}  // namespace pg_gpu
