// Makes the nodes and columns of a whole query's plan, and checks that a device can run each.
//
// A builder that meets something that it cannot do remembers the first reason, and goes on with harmless results.
#pragma once

#include "src/compiler/limits.h"
#include "src/plan/query_plan.h"

namespace pg_gpu {

// A part of the plan that stands for a node of PostgreSQL's.
struct Branch {
    // In a correlated subquery, once its rows differ between bindings.
    struct Binding {
        ColumnId number;
        Vector<ColumnId> arguments;
    };

    QueryNode* node;
    // What that node returns. Each is computed only where it is used, which may be on the host, after the device.
    Vector<Node*> targets;
    // The order that PostgreSQL counts on. Rows are sorted only where that comes to matter.
    Vector<QueryNode::SortKey> order;
    bool is_sorted = false;
    std::optional<Binding> binding;
};

class PlanBuilder {
public:
    QueryPlan& plan = *make<QueryPlan>();

    // Null changes nothing.
    void refuse(const char* reason) { refusal_ = refusal_ != nullptr ? refusal_ : reason; }
    void check(const Limit& limit, size_t count) { refuse(limit.allows(count) ? nullptr : limit.refusal); }
    [[nodiscard]] const char* refusal() const { return refusal_; }
    const char* take_refusal() { return std::exchange(refusal_, nullptr); }

    ColumnId add_column(Node* origin);
    ColumnId add_column_like(const Node* expression) { return add_column(plan.with_origins(expression)); }
    // An origin for a column that is no expression over the range table.
    static Node* label(Oid type, Oid collation, const char* text);
    [[nodiscard]] Node* column(ColumnId id) const { return plan.column(id); }

    // It has its inputs' columns if it passes them on, and `own`.
    QueryNode* add_node(QueryNode::Work work, std::span<QueryNode* const> inputs, double rows,
                        std::span<const ColumnId> own = {});
    void stack(Branch& branch, QueryNode::Work work, std::span<const ColumnId> own = {});
    [[nodiscard]] const Bitmapset* columns_of(const QueryNode& node) const { return available_[node.number]; }

    // The expression as one that the device can compute, from the branch and from the host calls that this adds to it.
    Node* term(Branch& branch, Node* expression, Node* guard = nullptr);
    // Computes a term here.
    Node* column_of(Branch& branch, Node* expression);
    // `original` is the call before its inputs became columns.
    Node* host_call(Branch& branch, Node* original, QueryNode::HostCall work);
    // The column of an equal call that the branch has, or null.
    [[nodiscard]] Node* earlier_call(const Branch& branch, const Node* original) const;

    // The clause goes into the branch's scan or inner join, if it ends in one.
    void filter(Branch& branch, Node* clause);
    // The result has no targets, and the left side's order and binding.
    Branch join(QueryNode::Join::Kind kind, const Branch& left, const Branch& right, double rows, ColumnId mark = 0);
    // As a key if it can be one, and otherwise as a condition.
    void add_join_clause(QueryNode& node, Node* clause, bool may_be_key = true);
    void add_number_key(QueryNode& node, Node* left, Node* right);
    void group(Branch& branch, QueryNode::Group work, double rows);
    void window(Branch& branch, QueryNode::Window work);
    // Returns the ordinality.
    Node* expand(Branch& branch, Vector<QueryNode::Set> sets, double rows);
    // Makes terms of them. One that has no equality is a number.
    void check_keys(Branch& branch, std::span<QueryNode::GroupKey> keys);
    // An order that PostgreSQL may count on, but that the branch cannot make real.
    static Vector<QueryNode::SortKey> unknown_order() { return {{number(0), InvalidOid, false}}; }
    // Makes the branch's order real. `is_limited` if only the first of all its rows will be kept.
    void sort(Branch& branch, bool is_limited = false);
    // Computes each target and sort key here, as a column.
    void project(Branch& branch);
    // The result has the first branch's binding, if all have one.
    Branch append(std::span<Branch> branches, double rows);

    // Makes the branch a shared tree, which each call of `read` then reads with columns of its own.
    int share(Branch branch);
    Branch read(int tree);

    static Node* number(int64 value);

private:
    void check_term(const Node* expression);
    void check_aggregate(Branch& branch, Aggref* call, double rows_in_group);
    [[nodiscard]] std::optional<QueryNode::JoinKey> as_key(const QueryNode& node, const Node* clause) const;

    const char* refusal_ = nullptr;
    Vector<const Bitmapset*> available_;  // the columns of each node
    Vector<Branch> shared_;
    Vector<QueryNode::Computed> host_calls_;  // that have no guard
};

}  // namespace pg_gpu
