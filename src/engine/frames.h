// Which rows are in the frame of each row of a window.
#pragma once

#include "src/engine/runs.h"

namespace pg_gpu {

// A window's input, sorted.
class WindowRows {
public:
    WindowRows(Engine& query_engine, Flow sorted, const QueryNode::Window& own);

    // These are found when they are first asked for.
    const Runs& peers();
    // The first row and the end of each run of rows in a frame: one run, or up to three if it excludes some.
    const StoredRows& frames();
    // Of the frame of a row: how many rows it has, and the one at an index, or NULL past its end.
    const Term* frame_size(const Term* row);
    const Term* row_in_frame(const Term* row, const Term* index, size_t run = 0);

    Engine& engine;
    const QueryNode::Window& window;
    Flow flow;
    const Term* const position;
    const KeyTerms partition_keys;
    const Runs partitions;

private:
    struct Edge {
        bool is_end;
        const Node* offset;  // null for the current row
        bool precedes;
    };

    const Term* find(Edge edge);
    const Term* find_in_range(Edge edge, Datum offset);
    const Term* never_falling(const Term* bound);

    const Runs* peers_ = nullptr;
    const StoredRows* frames_ = nullptr;
};

// For the planner: whether the device can add such an offset to a key of the type.
bool has_ranges(Oid key_type);

}  // namespace pg_gpu
