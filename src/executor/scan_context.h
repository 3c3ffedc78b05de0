// What the parts of one running scan have in common.
#pragma once

#include "src/compiler/column_set.h"
#include "src/executor/heap_reader.h"
#include "src/executor/scan_statistics.h"

namespace pg_gpu {

// What a scan asks of the device.
class DeviceWork {
public:
    // It is valid until the next call.
    virtual const Program& program() = 0;
    // Whether a better program may follow once some rows have been rechecked.
    [[nodiscard]] virtual bool is_provisional() const = 0;
    // Whether the host reads more of each row than was planned, because a clause has moved there since.
    [[nodiscard]] virtual bool needs_whole_rows() const { return false; }
    // Every column that any of its programs may read.
    [[nodiscard]] virtual const ColumnSet& columns() const = 0;

protected:
    ~DeviceWork() = default;
};

struct ScanContext {
    DeviceWork& work;
    HeapReader& reader;
    ScanStatistics& statistics;
    bool may_stop_early;
    bool may_offload;
};

}  // namespace pg_gpu
