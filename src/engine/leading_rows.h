// Drops rows that cannot be among the first few of their group, so that they need not be sorted.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// What the step above a sort keeps of its rows.
struct WantedRows {
    uint64_t count = UINT64_MAX;  // of the first rows, or of those of each group
    Vector<QueryNode::GroupKey> groups{};
    const Node* order = nullptr;  // of a window, in which the rows that tie with the last are wanted too

    // All of them, unless the filter limits a rank and the window's functions look only at earlier rows.
    static WantedRows by(Engine& engine, const QueryNode::Filter& filter, const QueryNode::Window& window);
    [[nodiscard]] bool are_first_of_all() const { return groups.empty() && order == nullptr; }
};

void keep_leading_rows(Engine& engine, Flow& flow, const QueryNode::Sort& sort, const WantedRows& wanted);

}  // namespace pg_gpu
