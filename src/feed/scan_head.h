// The first pages of a scan that starts where the last scan of its table stopped, as synchronize_seqscans has
// PostgreSQL's scans of a large table do.
//
// A query with a LIMIT that is repeated finds its row there at once, so the host reads them before a device is asked.
#pragma once

#include "src/feed/page_walker.h"

namespace pg_gpu {

class ScanHead {
public:
    // Null if the scan starts at the first page.
    static ScanHead* of(Relation relation, Snapshot snapshot);
    // For a scan that ends early.
    static void note_stop(Relation relation, BlockNumber block);

    ScanHead(Relation relation, Snapshot snapshot, BlockNumber first_block, BlockNumber table_pages);

    // Stores the next row, and gives its position. Returns false after the last.
    bool step(Position& position, TupleTableSlot* slot);
    void close() { reader_.close(); }

    const BlockNumber first;
    const BlockNumber end;

private:
    HeapReader reader_;
    PageWalker walker_;
    Position position_;
};

}  // namespace pg_gpu
