// What the planner tells the executor about a whole query: a tree of nodes over numbered columns.
//
// A column has one number throughout the plan, and a node passes on those of its inputs' columns that are still needed.
// Expressions are PostgreSQL's trees, in which a Var is a column's number. No node keeps the order of its input's rows,
// except that a Sort's order lasts through every node but a join or an append.
#pragma once

#include <variant>
#include "src/server.h"

extern "C" {
#include "nodes/bitmapset.h"
#include "nodes/plannodes.h"
}

namespace pg_gpu {

using ColumnId = int;

// = and < of two bigints.
inline constexpr Oid kNumberEquality = 410;
inline constexpr Oid kNumberOrder = 412;

struct QueryNode {
    // Each `fields` lists a struct's members, for the plan's serial form.
    struct Computed {
        ColumnId column;
        Node* expression;

        void fields(auto& visit) { visit(column, expression); }
    };

    struct Table {
        Oid relation;
        Vector<int> attributes;  // of the scan's columns

        void fields(auto& visit) { visit(relation, attributes); }
    };

    // The rows of a table, or of several partitions.
    struct Scan {
        Index entry;  // of the first in the range table
        Vector<Table> tables;
        Vector<ColumnId> columns;
        List* clauses;
        List* pruning;  // the steps of partition_pruning.h

        void fields(auto& visit) { visit(entry, tables, columns, clauses, pruning); }
    };

    // The rows of a plan that PostgreSQL's executor runs.
    struct HostRows {
        int child;  // among the custom plans
        Vector<ColumnId> columns;

        void fields(auto& visit) { visit(child, columns); }
    };

    // The rows of one of the plan's shared trees, which runs once.
    struct Shared {
        int tree;
        Vector<ColumnId> columns;
        Vector<ColumnId> sources;  // the tree's own numbers for them

        void fields(auto& visit) { visit(tree, columns, sources); }
    };

    // A correlated subquery runs once, for all the *bindings* of its arguments together. This node gives each of its
    // rows the number of its binding, which is the same for rows whose arguments are identical.
    struct Bind {
        ColumnId number;
        List* arguments;

        void fields(auto& visit) { visit(number, arguments); }
    };

    // A row for each binding of a Bind, inside its subquery.
    struct Bindings {
        ColumnId of;  // the Bind's number
        ColumnId number;
        Vector<ColumnId> arguments;

        void fields(auto& visit) { visit(of, number, arguments); }
    };

    struct Filter {
        List* clauses;

        void fields(auto& visit) { visit(clauses); }
    };

    struct Project {
        Vector<Computed> columns;

        void fields(auto& visit) { visit(columns); }
    };

    // A column that PostgreSQL's own evaluator computes, once for each distinct input.
    struct HostCall {
        ColumnId column;
        Node* expression;
        Node* guard;   // if it has one, the column is NULL in the rows for which that is not true
        bool is_zone;  // the column is the table of the time zone that the expression gives

        void fields(auto& visit) { visit(column, expression, guard, is_zone); }
    };

    // The values of a function that returns a set.
    struct Set {
        enum Kind : uint8_t {
            kCopies,  // so many of the row, with no column
            kArray,
            kJson,
            kJsonText,
            kOnHost,  // the expression is the call itself
        };

        Kind kind;
        Node* expression;
        ColumnId column;

        void fields(auto& visit) { visit(kind, expression, column); }
    };

    // Each row as often as its longest set has values. A shorter one goes on with NULLs.
    struct Expand {
        Vector<Set> sets;
        ColumnId ordinality;

        void fields(auto& visit) { visit(sets, ordinality); }
    };

    struct JoinKey {
        Node* left;
        Node* right;
        Oid equality;  // with the left key on its left
        bool null_is_key;

        void fields(auto& visit) { visit(left, right, equality, null_is_key); }
    };

    struct Join {
        enum Kind : uint8_t {
            kInner,
            kLeft,
            kSingle,  // like kLeft, but a second match is an error
            kSemi,
            kAnti,
            kMark,  // every left row, with whether it has a match
        };

        Kind kind;
        Vector<JoinKey> keys;
        List* conditions;
        ColumnId mark;
        bool is_dependent;  // the right side has the Bindings of the left

        [[nodiscard]] bool returns_right() const { return kind <= kSingle; }
        void fields(auto& visit) { visit(kind, keys, conditions, mark, is_dependent); }
    };

    struct GroupKey {
        Node* expression;
        Oid equality;

        void fields(auto& visit) { visit(expression, equality); }
    };

    // The first row of each group, with its aggregates. Without keys there is always one row, and it has only those.
    struct Group {
        Vector<GroupKey> keys;
        Vector<Computed> aggregates;

        void fields(auto& visit) { visit(keys, aggregates); }
    };

    struct SortKey {
        Node* expression;
        Oid order;
        bool nulls_first;

        void fields(auto& visit) { visit(expression, order, nulls_first); }
    };

    struct Sort {
        Vector<SortKey> keys;
        // Below a Limit, the first key may be a bounded float. The host computes it for the rows that may come first.
        bool is_rough = false;

        void fields(auto& visit) { visit(keys, is_rough); }
    };

    struct Limit {
        Node* count;  // either may be null
        Node* offset;
        Node* binding;          // if it limits the rows of each, which are then sorted by it
        Vector<GroupKey> ties;  // of WITH TIES

        void fields(auto& visit) { visit(count, offset, binding, ties); }
    };

    // Its input is sorted by the partition and then by the order, unless it only has aggregates of whole partitions.
    struct Window {
        Vector<GroupKey> partition;
        Vector<GroupKey> order;
        bool is_sorted;
        int frame;    // PostgreSQL's FRAMEOPTION bits
        Node* start;  // the frame's offsets, if it has them
        Node* end;
        bool is_descending;  // the order of a RANGE that has offsets
        bool nulls_first;
        Vector<Computed> functions;

        [[nodiscard]] bool frames_whole_partitions() const;
        void fields(auto& visit) {
            visit(partition, order, is_sorted, frame, start, end, is_descending, nulls_first, functions);
        }
    };

    struct Append {
        Vector<ColumnId> columns;
        Vector<List*> sources;  // an expression for each column, from each input

        void fields(auto& visit) { visit(columns, sources); }
    };

    using Work = std::variant<Scan, HostRows, Shared, Bind, Bindings, Filter, Project, HostCall, Expand, Join, Group,
                              Sort, Limit, Window, Append>;

    Work work;
    Vector<QueryNode*> inputs;
    double rows;  // that are expected
    Vector<ColumnId> outputs;
    int number;  // in the plan, from 0

    [[nodiscard]] bool has(ColumnId column) const { return std::ranges::binary_search(outputs, column); }
    void fields(auto& visit) { visit(work, inputs, rows, outputs, number); }
};

struct QueryPlan {
    QueryNode* root;
    Vector<QueryNode*> shared_trees;
    int node_count;
    List* origins;          // for each column, an expression over the range table that has its type and says what it is
    Vector<Oid> functions;  // that the user must be allowed to execute
    bool hides_rows;        // by row-level security or a security barrier
    bool reads_settings;    // so its rows may depend on when they are fetched
    Node* fallback;         // the PlannedStmt that PostgreSQL would have run

    [[nodiscard]] const Node* origin_of(ColumnId column) const { return each(origins)[column - 1]; }
    // The expression over the range table.
    [[nodiscard]] Node* with_origins(const Node* expression) const;
    [[nodiscard]] Node* column(ColumnId id) const;
    bool any_node(const auto& test) const {
        const auto search = [&](const auto& self, const QueryNode* node) -> bool {
            return test(*node) ||
                   std::ranges::any_of(node->inputs, [&](const QueryNode* input) { return self(self, input); });
        };
        return search(search, root) ||
               std::ranges::any_of(shared_trees, [&](const QueryNode* tree) { return search(search, tree); });
    }

    // A plan is copied, so it can hold only nodes.
    [[nodiscard]] List* to_nodes();
    static QueryPlan* from_nodes(const List* list);
    void fields(auto& visit) {
        visit(root, shared_trees, node_count, origins, functions, hides_rows, reads_settings, fallback);
    }
};

// Adds the columns that an expression, or a list of them, reads.
Bitmapset* add_columns_of(Bitmapset* columns, const void* expression);

}  // namespace pg_gpu
