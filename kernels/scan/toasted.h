// The kernel that gives a chunk's columns the values that the backend has detoasted for it.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/values/column.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

struct ToastedValue {
    uint32_t row;
    uint32_t column;
    uint32_t offset;  // among the chunk's detoasted bytes
    uint32_t size;
};

struct PlaceToastedTask {
    static constexpr const char* kName = "place_toasted";

    const ToastedValue* values;
    uint32_t count;
    const uint8_t* bytes;
    const Segment* segment;  // that has been deformed
};

PORTABLE void run_kernel(const PlaceToastedTask& task, const Pacing& pacing, Worker worker) {
    for_each_row(pacing, worker, task.count, [&](uint32_t index) {
        const ToastedValue value = task.values[index];
        const PackedColumn& column = task.segment->columns()[value.column];
        column.low.wide()[value.row] = address_of(task.bytes + value.offset);
        column.high.wide()[value.row] = value.size;
        column.tag.data[value.row] = tag_of_toasted(value.size);
    });
}

}  // namespace pg_gpu
