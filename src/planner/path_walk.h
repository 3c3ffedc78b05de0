// Looks into the paths that the planner has for a table.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

// Of those that need no values from other tables. Null if there is none.
inline const Path* cheapest_plain_path(const RelOptInfo* table) {
    for (const Path* path : each<Path>(table->pathlist)) {
        if (path->param_info == nullptr) return path;
    }
    return nullptr;
}

// By the time that aggregates are planned, a table's paths may have been wrapped to compute their inputs.
inline const Path* without_projection(const Path* path) {
    while (IsA(path, ProjectionPath)) path = as<ProjectionPath>(path)->subpath;
    return path;
}

// The part of an index or bitmap scan that reads the indexes. Null for any other path.
inline const Path* index_part(const Path* path) {
    if (IsA(path, BitmapHeapPath)) return as<BitmapHeapPath>(path)->bitmapqual;
    return IsA(path, IndexPath) ? path : nullptr;
}

}  // namespace pg_gpu
