#include "src/engine/result.h"

#include "src/engine/host_values.h"

namespace pg_gpu {

void deliver_rows(Engine& engine, Flow flow, std::span<const ColumnId> columns, TupleDesc description,
                  Tuplestorestate* result) {
    Vector<Oid> types;
    for (size_t i = 0; i < columns.size(); ++i) types.push_back(TupleDescAttr(description, i)->atttypid);
    Vector<Datum> values(columns.size());
    auto* nulls = static_cast<bool*>(palloc(columns.size()));
    const Terms terms = flow.columns.of(columns);
    Downloads rows(engine, std::move(flow), terms, types);
    rows.for_each_row([&](uint32_t row) {
        for (size_t i = 0; i < columns.size(); ++i) {
            const NullableDatum datum = rows.datum(i, row);
            values[i] = datum.value;
            nulls[i] = datum.isnull;
        }
        tuplestore_putvalues(result, description, values.data(), nulls);
    });
    engine.device.flush();
}

}  // namespace pg_gpu
