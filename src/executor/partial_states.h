// The values that PostgreSQL's own partial aggregates would give, made from a device's group or from one row.
#pragma once

#include "src/compiler/aggregates.h"

namespace pg_gpu {

// One group of a device's result.
class DeviceGroup {
public:
    DeviceGroup(const Grouping& grouping, const uint8_t* start)
        : grouping_(grouping),
          accumulators_(at_offset<uint64_t>(start, 0)),
          record_(at_offset<GroupRecord>(start, grouping.accumulator_count * sizeof(uint64_t))) {}

    [[nodiscard]] size_t bytes() const { return grouping_.accumulator_count * sizeof(uint64_t) + record_->size; }
    [[nodiscard]] int64_t rows() const { return static_cast<int64_t>(accumulators_[0]); }
    [[nodiscard]] uint8_t tag(uint32_t index) const { return at_offset<uint8_t>(record_, sizeof(GroupRecord))[index]; }

    // A key or an extreme, or the sum of the input. An integer's sum is a numeric unless `as_bigint`.
    [[nodiscard]] NullableDatum value(uint32_t index, const AggregateInput& input, bool as_bigint) const;

private:
    const Grouping& grouping_;
    const uint64_t* accumulators_;
    const GroupRecord* record_;
};

// A key, an extreme or a sum, over rows that all have a value or all have none. A sum is a bigint, a numeric or a
// float8, as the column's form needs.
struct Subtotal {
    NullableDatum value{0, true};
    int64_t rows = 0;
};

Subtotal subtotal_of(const PartialColumn& column, const AggregateLayout& layout, const DeviceGroup& group);
Subtotal subtotal_of(const PartialColumn& column, const AggregateLayout& layout, std::span<const NullableDatum> inputs);

NullableDatum partial_state(const PartialColumn& column, const AggregateLayout& layout, const Subtotal& subtotal);

}  // namespace pg_gpu
