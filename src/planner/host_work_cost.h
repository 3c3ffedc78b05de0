// What the host's share of a whole query costs: its calls, and the keys that it ranks.
#pragma once

#include "src/plan/query_plan.h"

namespace pg_gpu {

class HostWorkCost {
public:
    HostWorkCost(const QueryPlan& plan, const List* range_table) : plan_(plan), range_table_(range_table) {}

    // `wanted` is how many of its rows a limit above it keeps.
    [[nodiscard]] Cost of(const QueryNode& node, double wanted) const;

    // Of a row that goes to or from the host.
    static Cost transfer(size_t columns);

private:
    [[nodiscard]] double distinct_values(const Node* expression, double rows) const;
    [[nodiscard]] Cost calling(const Node* expression, double rows) const;
    [[nodiscard]] Cost ranking(const Node* key, double rows, double wanted) const;
    [[nodiscard]] Cost of_keys(std::span<const QueryNode::GroupKey> keys, double rows) const;
    [[nodiscard]] Cost of_aggregate(const Aggref* source, double rows, double groups) const;

    const QueryPlan& plan_;
    const List* range_table_;
};

}  // namespace pg_gpu
