// The order of a table's rows by its sort keys. Ties keep the rows' own order, so no two rows are equal.
#pragma once

#include "kernels/values/column.h"
#include "kernels/values/keys.h"

namespace pg_gpu {

struct OrderedColumn {
    Column column;  // an undecided value fails the query, but a kernel may meet it before that is known
    KeyForm form;
    bool is_descending;
    bool nulls_first;

    [[nodiscard]] PORTABLE int order(Value a, Value b) const {
        if (!a.is_present() || !b.is_present())
            return a.is_present() == b.is_present() ? 0 : a.is_present() == nulls_first ? 1 : -1;
        return is_descending ? -key_order(a, b, form) : key_order(a, b, form);
    }
};

struct RowOrder {
    const OrderedColumn* keys;
    uint32_t count;

    [[nodiscard]] PORTABLE bool precedes(uint32_t first, uint32_t second) const {
        NO_UNROLL
        for (uint32_t i = 0; i < count; ++i) {
            const OrderedColumn& key = keys[i];
            const int order = key.order(key.column[first], key.column[second]);
            if (order != 0) return order < 0;
        }
        return first < second;
    }
};

}  // namespace pg_gpu
