#include "src/engine/result.h"

namespace pg_gpu {
namespace {

void put_rows(QueryDevice& device, const StoredRows& rows, std::span<const TypeLayout> layouts, TupleDesc description,
              Tuplestorestate* result) {
    Vector<Datum> values(layouts.size());
    auto* nulls = static_cast<bool*>(palloc(layouts.size()));
    MemoryContext row_memory = AllocSetContextCreate(CurrentMemoryContext, "GpuQuery row", ALLOCSET_DEFAULT_SIZES);
    const InContext in(row_memory);
    for (uint32_t row = 0; row < rows.rows; ++row) {
        CHECK_FOR_INTERRUPTS();
        for (size_t i = 0; i < layouts.size(); ++i) {
            const Value value = rows.columns[i][row];
            if (value.is_undecided()) return device.fail("the device left a value undecided");
            nulls[i] = value.is_null();
            values[i] = nulls[i] ? 0 : datum_of_operand(value, layouts[i]);
        }
        tuplestore_putvalues(result, description, values.data(), nulls);
        MemoryContextReset(row_memory);
    }
}

}  // namespace

void deliver_rows(Engine& engine, Flow flow, std::span<const ColumnId> columns, TupleDesc description,
                  Tuplestorestate* result) {
    constexpr uint64_t kWindowBytes = uint64_t{32} << 20;
    constexpr int64_t kLongString = 2048;
    Vector<TypeLayout> layouts;
    uint64_t row_bytes = 1;
    for (size_t i = 0; i < columns.size(); ++i) {
        layouts.push_back(TypeLayout::of(TupleDescAttr(description, i)->atttypid));
        row_bytes +=
            sizeof(Value) +
            (holds_bytes(layouts[i].storage) ? std::min(flow.columns[columns[i]]->shape.high.most, kLongString) : 0);
    }
    const auto window_rows = static_cast<uint32_t>(kWindowBytes / row_bytes);
    engine.settle(flow);
    if (flow.rows > window_rows) flow = engine.materialize(flow, columns);
    for (uint32_t first = 0; first < flow.rows && engine.device.is_working(); first += window_rows) {
        Flow window =
            flow.rows <= window_rows
                ? flow
                : engine.flow_over(flow.stored->slice(first, std::min(window_rows, flow.rows - first)), columns);
        MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "GpuQuery window", ALLOCSET_DEFAULT_SIZES);
        {
            const InContext in(memory);
            put_rows(engine.device, engine.download(window, window.columns.of(columns), layouts), layouts, description,
                     result);
        }
        MemoryContextDelete(memory);
    }
    engine.device.flush();
}

}  // namespace pg_gpu
