// Values on their way between a query's device and the backend's own code.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// Rows for the device. Too many of them fail the query.
class HostColumns {
public:
    HostColumns(QueryDevice& device, std::span<const Oid> types);
    HostColumns(QueryDevice& device, Oid type) : HostColumns(device, {&type, 1}) {}

    // Each takes the next value of a row, or the first of the next.
    void add(NullableDatum datum);
    void add_value(Value value);
    void add_empty_row() { count(); }

    [[nodiscard]] size_t rows() const { return added_ / std::max<size_t>(values_.size(), 1); }
    StoredRows upload();

private:
    void count();

    QueryDevice& device_;
    Vector<TypeLayout> layouts_;
    Vector<Vector<Value>> values_;  // a string's `low` is for now its offset among the strings
    Vector<uint8_t> strings_;
    size_t added_ = 0;
};

// Rows from the device, in batches of bounded size.
class Downloads {
public:
    Downloads(Engine& engine, Flow flow, const Terms& terms, std::span<const Oid> types);

    // Calls `visit(first, count)` for each batch, in a memory context that ends with it. It stops if the query fails.
    void for_each_batch(const auto& visit) {
        for (uint32_t first = 0; first < flow_.rows && engine_.device.is_working(); first += batch_rows_) {
            MemoryContext memory =
                AllocSetContextCreate(CurrentMemoryContext, "GpuQuery batch", ALLOCSET_DEFAULT_SIZES);
            {
                const InContext in(memory);
                if (fetch(first)) visit(first, batch_->rows);
            }
            MemoryContextDelete(memory);
        }
    }

    // Calls `visit(row)` for each row, in a memory context that ends with it.
    void for_each_row(const auto& visit) {
        for_each_batch([&](uint32_t first, uint32_t count) {
            MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "GpuQuery row", ALLOCSET_DEFAULT_SIZES);
            const InContext in(memory);
            for (uint32_t row = first; row < first + count && engine_.device.is_working(); ++row) {
                CHECK_FOR_INTERRUPTS();
                visit(row);
                MemoryContextReset(memory);
            }
        });
    }

    // Of a row in the current batch. No value there is undecided.
    [[nodiscard]] Value value(size_t column, uint32_t row) const { return batch_->columns[column][row - first_]; }
    [[nodiscard]] NullableDatum datum(size_t column, uint32_t row) const {
        const Value found = value(column, row);
        return {found.is_null() ? 0 : datum_of_operand(found, layouts_[column]), found.is_null()};
    }

private:
    bool fetch(uint32_t first);

    Engine& engine_;
    Flow flow_;
    Terms terms_;
    Vector<TypeLayout> layouts_;
    uint32_t batch_rows_;
    std::optional<StoredRows> stored_;  // if there are several batches
    uint32_t first_ = 0;
    const StoredRows* batch_ = nullptr;
};

}  // namespace pg_gpu
