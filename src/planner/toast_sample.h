// Finds how much of a table's columns is TOASTed. The statistics cannot tell: they take a pointer to such a value for a
// short string.
#pragma once

#include "src/compiler/column_set.h"

extern "C" {
#include "utils/relcache.h"
}

namespace pg_gpu {

// For the average row.
struct ToastShare {
    double values = 0;
    double bytes = 0;      // once detoasted, of those that a device takes
    double oversized = 0;  // the values that it does not

    void add(const ToastShare& other) {
        *this = {values + other.values, bytes + other.bytes, oversized + other.oversized};
    }
    // Of detoasting them, in units of cpu_tuple_cost. PostgreSQL's own plans are not charged for that.
    [[nodiscard]] double tuples() const { return 60 * (values - oversized) + 0.04 * bytes; }
};

// Of each column. It reads a few pages, but only of a table that has much TOASTed data or wide rows.
Vector<ToastShare> sample_toast(Relation relation, double tuples, const ColumnSet& columns);

}  // namespace pg_gpu
