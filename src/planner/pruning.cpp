#include "src/planner/pruning.h"

namespace pg_gpu {
namespace {

class Pruner {
public:
    Pruner(PlanBuilder& builder, std::span<Plan* const> host_plans)
        : builder_(builder), host_plans_(host_plans), of_trees_(builder.plan.shared_trees.size()) {}

    // A tree is made before any that reads it, so all of its readers have been seen when it comes to be pruned.
    void prune_all(QueryNode* root, const Bitmapset* needed) {
        QueryPlan& plan = builder_.plan;
        require(needed, builder_.columns_of(*root));
        plan.root = prune(root, needed);
        for (size_t tree = of_trees_.size(); tree-- > 0;) {
            // One that nothing reads has no rows instead.
            QueryNode* node = of_trees_[tree] ? plan.shared_trees[tree] : builder_.append({}, 0).node;
            require(of_trees_[tree].value_or(nullptr), builder_.columns_of(*node));
            plan.shared_trees[tree] = prune(node, of_trees_[tree].value_or(nullptr));
        }
    }

    List* read_host_plans = NIL;

private:
    void require(const Bitmapset* read, const Bitmapset* available) {
        if (!bms_is_subset(read, available)) builder_.refuse("it uses a column that a semi join does not return");
    }

    // Returns the node, or its input if it has nothing left to do.
    QueryNode* prune(QueryNode* node, const Bitmapset* wanted) {
        check_stack_depth();
        const Bitmapset* needed = bms_intersect(wanted, builder_.columns_of(*node));
        for (int column = -1; (column = bms_next_member(needed, column)) >= 0;) node->outputs.push_back(column);
        builder_.check(limits::kStepColumns, node->outputs.size());
        if (const auto* call = std::get_if<QueryNode::HostCall>(&node->work);
            call != nullptr && !node->has(call->column))
            return prune(node->inputs[0], needed);
        Bitmapset* read = bms_copy(needed);
        std::visit([&](auto& work) { this->trim(work, read); }, node->work);
        Bitmapset* available = bms_copy(builder_.columns_of(*node));
        for (const QueryNode* input : node->inputs) available = bms_add_members(available, builder_.columns_of(*input));
        require(read, available);
        for (QueryNode*& input : node->inputs) input = prune(input, read);
        const auto* filter = std::get_if<QueryNode::Filter>(&node->work);
        const auto* project = std::get_if<QueryNode::Project>(&node->work);
        if ((filter != nullptr && filter->clauses == NIL) || (project != nullptr && project->columns.empty()))
            return node->inputs[0];
        node->number = builder_.plan.node_count++;
        return node;
    }

    // Removes the members of `values` whose column, in a list of the same length, is not read.
    template <class T>
    static void keep_read(Vector<T>& values, std::span<const ColumnId> columns, const Bitmapset* read) {
        Vector<T> kept;
        for (size_t i = 0; i < columns.size(); ++i) {
            if (bms_is_member(columns[i], read)) kept.push_back(values[i]);
        }
        values = kept;
    }

    // Each is given the columns that are read above the node, and adds those that the node reads.
    void trim(QueryNode::Scan& scan, Bitmapset*& read) {
        read = add_columns_of(read, scan.clauses);
        for (QueryNode::Table& table : scan.tables) keep_read(table.attributes, scan.columns, read);
        keep_read(scan.columns, scan.columns, read);
        builder_.check(limits::kStepColumns, scan.columns.size());
    }

    void trim(QueryNode::HostRows& host, Bitmapset*& /*read*/) {
        read_host_plans = lappend(read_host_plans, host_plans_[host.child]);
        host.child = list_length(read_host_plans) - 1;
    }

    void trim(QueryNode::Shared& shared, Bitmapset*& read) {
        keep_read(shared.sources, shared.columns, read);
        keep_read(shared.columns, shared.columns, read);
        Bitmapset* of_tree = of_trees_[shared.tree].value_or(nullptr);
        for (const ColumnId source : shared.sources) of_tree = bms_add_member(of_tree, source);
        of_trees_[shared.tree] = of_tree;
    }

    static void trim(QueryNode::Bind& bind, Bitmapset*& read) { read = add_columns_of(read, bind.arguments); }
    static void trim(QueryNode::Bindings& /*bindings*/, Bitmapset*& /*read*/) {}
    static void trim(QueryNode::Filter& filter, Bitmapset*& read) { read = add_columns_of(read, filter.clauses); }

    static void trim(std::span<const QueryNode::GroupKey> keys, Bitmapset*& read) {
        for (const QueryNode::GroupKey& key : keys) read = add_columns_of(read, key.expression);
    }

    static void trim(QueryNode::Limit& limit, Bitmapset*& read) {
        read = add_columns_of(read, limit.binding);
        trim(limit.ties, read);
    }

    static void trim(QueryNode::HostCall& call, Bitmapset*& read) {
        read = add_columns_of(add_columns_of(read, call.expression), call.guard);
    }

    static void trim(QueryNode::Expand& expand, Bitmapset*& read) {
        for (const QueryNode::Set& set : expand.sets) read = add_columns_of(read, set.expression);
    }

    static void trim(QueryNode::Window& window, Bitmapset*& read) {
        trim(window.partition, read);
        trim(window.order, read);
        for (const QueryNode::Computed& function : window.functions) read = add_columns_of(read, function.expression);
    }

    static void trim(QueryNode::Project& project, Bitmapset*& read) {
        std::erase_if(project.columns,
                      [&](const QueryNode::Computed& one) { return !bms_is_member(one.column, read); });
        for (const QueryNode::Computed& computed : project.columns) read = add_columns_of(read, computed.expression);
    }

    static void trim(QueryNode::Join& join, Bitmapset*& read) {
        for (const QueryNode::JoinKey& key : join.keys)
            read = add_columns_of(add_columns_of(read, key.left), key.right);
        read = add_columns_of(read, join.conditions);
    }

    static void trim(QueryNode::Group& group, Bitmapset*& read) {
        trim(group.keys, read);
        for (const QueryNode::Computed& aggregate : group.aggregates) read = add_columns_of(read, aggregate.expression);
    }

    static void trim(QueryNode::Sort& sort, Bitmapset*& read) {
        for (const QueryNode::SortKey& key : sort.keys) read = add_columns_of(read, key.expression);
    }

    static void trim(QueryNode::Append& append, Bitmapset*& read) {
        for (List*& sources : append.sources) {
            Vector<Node*> expressions(each(sources).begin(), each(sources).end());
            keep_read(expressions, append.columns, read);
            sources = NIL;
            for (Node* expression : expressions) sources = lappend(sources, expression);
            read = add_columns_of(read, sources);
        }
        keep_read(append.columns, append.columns, read);
    }

    PlanBuilder& builder_;
    std::span<Plan* const> host_plans_;
    Vector<std::optional<Bitmapset*>> of_trees_;  // the columns that are read of each shared tree, if it is read
};

}  // namespace

List* prune_plan(PlanBuilder& builder, QueryNode* root, const Bitmapset* needed, std::span<Plan* const> host_plans) {
    Pruner pruner(builder, host_plans);
    pruner.prune_all(root, needed);
    return pruner.read_host_plans;
}

}  // namespace pg_gpu
