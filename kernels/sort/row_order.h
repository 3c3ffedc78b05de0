// The order of a table's rows by its sort keys. Ties keep the rows' own order, so no two rows are equal.
#pragma once

#include "kernels/values/column.h"
#include "kernels/values/keys.h"

namespace pg_gpu {

struct OrderedColumn {
    Column column;  // none of its values is undecided
    KeyForm form;
    bool is_descending;
    bool nulls_first;
};

struct RowOrder {
    const OrderedColumn* keys;
    uint32_t count;

    [[nodiscard]] PORTABLE bool precedes(uint32_t first, uint32_t second) const {
        NO_UNROLL
        for (uint32_t i = 0; i < count; ++i) {
            const OrderedColumn& key = keys[i];
            const Value a = key.column[first];
            const Value b = key.column[second];
            if (a.is_null() != b.is_null()) return a.is_null() == key.nulls_first;
            const int order = a.is_null() ? 0 : key_order(a, b, key.form);
            if (order != 0) return (order < 0) != key.is_descending;
        }
        return first < second;
    }
};

}  // namespace pg_gpu
