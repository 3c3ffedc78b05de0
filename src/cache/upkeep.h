// Which tables a background worker keeps resident while they are written, and what it is to read for that.
//
// It only spares the queries that work. Whenever it is absent or behind, they do it themselves.
#pragma once

#include "src/cache/scan_map.h"

extern "C" {
#include "utils/rel.h"
}

namespace pg_gpu {

// Whether a scan may leave the pages that it streams for the worker to keep. It needs the directory's lock.
bool is_kept_up(const CachedTable& table, BlockNumber end_block);

// The database of the table that has waited longest, or InvalidOid.
Oid database_needing_upkeep();

// What is due in this database.
struct UpkeepTurn {
    static UpkeepTurn take();

    Vector<Oid> tables;
    bool is_eager = false;  // a table is being both written and scanned, and the machine has cores to spare
};

// One round for one table. If it is never finished, as after an error, the table waits for its next scan.
struct UpkeepRound {
    // Nothing if there is nothing to do.
    static std::optional<UpkeepRound> begin(Relation relation, Snapshot snapshot, BlockNumber end_block);
    void finish(uint64_t pages_kept, uint64_t pages_too_recent) const;

    const ScanMap* map;
    FileKey file;
    Instant last_scan;
};

}  // namespace pg_gpu
