// Rows on a device, and the work that is still to be done to them.
//
// A *flow* is a pipeline that has not run yet: a source of rows, the tests that they must pass, and a term for each
// column. Filters and most joins only add to it. It runs when a step needs its rows counted, stored or grouped.
#pragma once

#include "src/compiler/key_terms.h"
#include "src/engine/query_constants.h"
#include "src/engine/query_device.h"
#include "src/plan/query_plan.h"

namespace pg_gpu {

// Columns in a query's own memory.
struct StoredRows {
    uint32_t rows = 0;
    Vector<Column> columns;
    Vector<Shape> shapes;

    void add_numbers(uint32_t* numbers, uint32_t most);
    [[nodiscard]] StoredRows slice(uint32_t first, uint32_t count) const;
    // A column's value in the row that a term gives, and NULL where that does.
    [[nodiscard]] const Term* gather(size_t column, const Term* row) const;
};

// The term of each of a plan's columns.
class ColumnTerms {
public:
    void set(ColumnId column, const Term* term) { entries_.emplace_back(column, term); }
    [[nodiscard]] const Term* operator[](ColumnId column) const;
    [[nodiscard]] Terms of(std::span<const ColumnId> columns) const;

private:
    Vector<std::pair<ColumnId, const Term*>> entries_;
};

// Of the selected rows in each tile. The copies of a flow share them.
struct TileCounts {
    uint32_t* counts;
    const uint64_t* total;
    bool are_summed;  // so each is that of the tiles before it
};

struct Flow {
    Tiles tiles{};
    const StoredRows* stored = nullptr;  // if that is its source
    ExpandedStrings expanded{};          // among a table's columns
    ColumnTerms columns;

    // The rows that have passed the tests so far.
    const uint32_t* selected = nullptr;  // a bitmap, or null for all
    TileCounts* counts = nullptr;
    uint32_t rows = 0;  // until it is counted, at most so many
    bool is_counted = false;

    // The tests still to come, in order.
    bool has_dead_rows = false;  // on pages that no longer count
    Vector<RangeTest> range_tests;
    bool tests_undecided_column = false;             // among those
    Vector<std::pair<double, CodeTest>> code_tests;  // with the share of rows that each is expected to pass
    Terms clauses;

    [[nodiscard]] bool has_tests() const {
        return has_dead_rows || !range_tests.empty() || !code_tests.empty() || !clauses.empty();
    }
    void add_clause(const Term* clause) {
        clauses.push_back(clause);
        is_counted = false;
    }
    // The bitmap must have only rows that have passed every test.
    void select(const uint32_t* bitmap) {
        selected = bitmap;
        counts = nullptr;
        is_counted = false;
    }
    [[nodiscard]] bool is_whole_table() const { return stored != nullptr && is_counted && selected == nullptr; }
    // Of its rows among the tiles', and among those that are selected. The second is only for sinks.
    [[nodiscard]] const Term* position() const;
    [[nodiscard]] const Term* ordinal() const;
};

}  // namespace pg_gpu
