// Keeps what a scan streams: takes the stamp before a chunk's pages are read, and publishes its segment after.
#pragma once

#include "src/cache/scan_map.h"
#include "src/feed/heap_reader.h"
#include "src/runtime/scan_statistics.h"

namespace pg_gpu {

// What is known of one chunk while it is being kept.
struct Fill {
    XLogRecPtr stamp;
    PageMask settled;  // the pages that every later snapshot sees as this one does, until they next change
    uint32_t settled_count;
    TransactionId newest;            // on those pages, or InvalidTransactionId
    TransactionId newest_unsettled;  // that was found on the others
    bool trusts_flags;
    std::array<uint16_t, kMaxSegmentPages> page_rows;

    void add_page(uint32_t index, uint32_t rows, const PageAge& age);
};

class Filler {
public:
    // For one of the map's tables. Blocks are given as the scan numbers them.
    Filler(Relation relation, Snapshot snapshot, const ScanMap& map, const ScanMap::Table& table,
           ScanStatistics& statistics);

    [[nodiscard]] bool is_active() const { return is_active_; }
    [[nodiscard]] bool is_load() const { return map_.is_load; }
    [[nodiscard]] int32_t device() const { return map_.device; }

    // Call it before reading the blocks. Returns nothing if they cannot be kept.
    std::optional<Fill> begin(std::span<const BlockNumber> blocks);

    // Takes the segment out of the report if any of its pages are still current.
    void publish(const Fill& fill, std::span<const BlockNumber> blocks, std::span<const Strip> strips, Report& report);

private:
    CachedTable* find_table();
    void make_room_ahead(CachedTable& table, size_t pages);
    void on_no_room(const Report& report);

    FileKey file_;
    EndedWriters ended_;
    const ScanMap& map_;
    const ScanMap::Table& table_;
    ScanStatistics& statistics_;
    Oid role_;  // if it is limited
    bool is_active_;
    PositionSet positions_;
    double bytes_per_page_;  // of the last segment, or a guess
    int refusals_ = 0;       // in a row
};

}  // namespace pg_gpu
