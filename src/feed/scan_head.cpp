#include "src/feed/scan_head.h"

extern "C" {
#include "access/syncscan.h"
#include "access/tableam.h"
#include "pgstat.h"
#include "storage/predicate.h"
}

namespace pg_gpu {
namespace {

// PostgreSQL notes a scan's place only at multiples of this.
constexpr BlockNumber kStepPages = 16;

bool is_synchronized(Relation relation, BlockNumber pages) {
    return synchronize_seqscans && !RelationUsesLocalBuffers(relation) &&
           pages > static_cast<BlockNumber>(NBuffers) / 4;
}

}  // namespace

ScanHead* ScanHead::of(Relation relation, Snapshot snapshot) {
    PredicateLockRelation(relation, snapshot);
    const BlockNumber pages = RelationGetNumberOfBlocks(relation);
    const BlockNumber first = is_synchronized(relation, pages) ? ss_get_location(relation, pages) : 0;
    if (first == 0) return nullptr;
    pgstat_count_heap_scan(relation);
    return make<ScanHead>(relation, snapshot, first, pages);
}

void ScanHead::note_stop(Relation relation, BlockNumber block) {
    if (is_synchronized(relation, RelationGetNumberOfBlocks(relation)))
        ss_report_location(relation, block - block % kStepPages);
}

ScanHead::ScanHead(Relation relation, Snapshot snapshot, BlockNumber first_block, BlockNumber table_pages)
    : first(first_block),
      end(first + std::min(kStepPages, table_pages - first)),
      reader_({{relation}}, snapshot, table_pages),
      walker_(reader_, end),
      position_(position_of(first)) {}

bool ScanHead::step(Position& position, TupleTableSlot* slot) {
    const bool has_row = walker_.step_forward(position_, slot);
    position = position_;
    return has_row;
}

}  // namespace pg_gpu
