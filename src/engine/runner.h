// Runs a query's plan on a device, from its root down.
#pragma once

#include "src/engine/join_step.h"
#include "src/engine/leading_rows.h"
#include "src/engine/scan_step.h"

namespace pg_gpu {

// What EXPLAIN ANALYZE reports of a node. Time and memory include those of its inputs.
struct NodeStatistics {
    bool has_run;
    uint64_t rows;
    Duration time;
    size_t bytes;
};

class Runner {
public:
    // `statistics` is empty unless each node's rows are to be counted, which costs a pass for each.
    Runner(Engine& engine, const QueryPlan& plan, CustomScanState& node, TableReader& tables,
           std::span<NodeStatistics> statistics)
        : engine_(engine),
          plan_(plan),
          node_(node),
          tables_(tables),
          statistics_(statistics),
          shared_(plan.shared_trees.size()) {}

    Flow run() { return run(*plan_.root, {}); }

private:
    // The keys of a join's side that has been built. The other side applies it as early as it can.
    struct JoinKeyFilter {
        const JoinStep* join;
        Side side;  // of the keys that it tests
        const BuiltSide* built;
        Bitmapset* columns;  // that those read; null if it must not be moved
    };
    using Filters = Vector<JoinKeyFilter>;

    Flow run(const QueryNode& node, Filters filters, const WantedRows& wanted = {});
    // Moves out the filters that read only the node's columns.
    static Filters take_for(const QueryNode& node, Filters& filters);
    static JoinKeyFilter filter_of(const JoinStep& step, const QueryNode::Join& join, Side side,
                                   const BuiltSide& built);
    // A join's other side, if one has no rows. Which tables are read must not depend on hidden rows.
    [[nodiscard]] bool may_skip() const { return !plan_.hides_rows; }
    Flow no_rows(const QueryNode& node);

    // Each takes, from `filters`, those that its inputs apply.
    Flow run(const QueryNode& node, const QueryNode::Scan& scan, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::HostRows& host, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Shared& shared, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Bind& bind, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Bindings& bindings, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Filter& filter, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Project& project, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::HostCall& call, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Expand& expand, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Window& window, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Join& join, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Group& group, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Sort& sort, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Limit& limit, Filters& filters);
    Flow run(const QueryNode& node, const QueryNode::Append& append, Filters& filters);

    Flow run_inner_join(const QueryNode& node, const QueryNode::Join& join, Filters& filters);
    bool add_as_constants(Flow& flow, Flow& single, std::span<const ColumnId> columns);

    Engine& engine_;
    const QueryPlan& plan_;
    CustomScanState& node_;
    TableReader& tables_;
    std::span<NodeStatistics> statistics_;
    Vector<const StoredRows*> shared_;
    Vector<std::pair<ColumnId, StoredRows>> bindings_;  // the number, and then the arguments
    WantedRows wanted_;                                 // of the node that is about to run
};

}  // namespace pg_gpu
