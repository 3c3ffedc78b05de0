// One window of a device's resident segments on its way to the device and back.
#pragma once

#include "src/cache/scan_map.h"
#include "src/feed/resident_rows.h"
#include "src/runtime/chunk_lease.h"

namespace pg_gpu {

struct Window {
    BlockNumber first;
    BlockNumber end;

    [[nodiscard]] uint32_t size() const { return end - first; }
};

class ResidentChunk {
public:
    enum class Outcome : uint8_t { kDone, kTooLarge, kFailed };

    ResidentChunk(const ScanContext& scan, const ScanMap& map, const ScanOutputs& outputs, uint32_t device)
        : scan_(scan), map_(map), outputs_(outputs), device_(device), rows_(scan, outputs) {}

    // `row_bytes` is the room for rows. Returns false if the queue has none.
    bool submit(Window window, size_t row_bytes, LeaseHolder& holder);
    Outcome harvest();
    void abandon() { lease_.release(); }

    [[nodiscard]] bool is_in_flight() const { return lease_.is_held(); }
    // After harvesting: the room that the rows took, or at least needed.
    [[nodiscard]] size_t needed_bytes() const { return needed_bytes_; }
    [[nodiscard]] ResidentRows& rows() { return rows_; }
    [[nodiscard]] const ResidentRows& rows() const { return rows_; }

    // The blocks of the window that the device was to serve.
    [[nodiscard]] RunList blocks_of(Window window) const;

private:
    [[nodiscard]] bool overlaps(const ScanMap::Resident& resident, Window window) const {
        return resident.device == device_ && resident.first_block < window.end && resident.last_block >= window.first;
    }

    // Within the window, in its table's own numbers for the blocks.
    static SegmentUse use_in(const ScanMap::Resident& resident, Window window);
    void count_rows_of_tables(uint64_t all_rows) const;

    const ScanContext& scan_;
    const ScanMap& map_;
    const ScanOutputs& outputs_;
    uint32_t device_;
    ChunkLease lease_;
    Window window_{};
    Section<uint8_t> result_{};
    size_t needed_bytes_ = 0;
    ResidentRows rows_;
};

}  // namespace pg_gpu
