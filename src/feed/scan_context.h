// What the parts of one running scan have in common.
#pragma once

#include "src/compiler/column_set.h"
#include "src/feed/heap_reader.h"
#include "src/runtime/scan_statistics.h"
#include "src/runtime/shared_state.h"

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

// Takes each streamed chunk as a segment of a whole query's own, with the scan's columns in order.
class SegmentOwner {
public:
    struct Place {
        int32_t device;
        Tier tier;
    };

    [[nodiscard]] virtual Place place() const = 0;
    // The handle is 0 if the chunk has no segment.
    virtual void take(SegmentHandle handle, BlockNumber first_block) = 0;

protected:
    ~SegmentOwner() = default;
};

// Whether reading the pages of these rows again would cost less than copying all pages whole.
inline bool are_few(double rows, double pages) { return 4 * rows <= pages; }

struct ScanContext {
    DeviceWork& work;
    HeapReader& reader;
    ScanStatistics& statistics;
    bool may_stop_early;
    bool may_offload;
    bool counts_are_secret = false;
    bool hides_rows = false;  // so which buffers it reads must not depend on them
    bool expects_few_rows = false;
    SegmentOwner* owner = nullptr;                // only for a scan that does not fill the cache
    BlockNumber stop_block = InvalidBlockNumber;  // no row from there on is wanted

    void count_rechecked(uint32_t device, uint64_t rows) const {
        statistics.add(Measure::kRechecked, rows);
        if (!counts_are_secret) queue().devices[device % kMaxDevices].count(kRowsRechecked, rows);
    }
};

}  // namespace pg_gpu
