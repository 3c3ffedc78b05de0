#include "src/feed/heap_reader.h"

#include "kernels/scan/deform.h"

extern "C" {
#include "access/heapam.h"
#include "access/parallel.h"
#include "executor/instrument.h"
#include "pgstat.h"
#include "storage/predicate.h"
#if PG_VERSION_NUM >= 170000
#include "storage/read_stream.h"
#endif
#if PG_VERSION_NUM >= 180000
#include "storage/aio.h"
#include "storage/fd.h"
#endif
}

namespace pg_gpu {

static_assert(BLCKSZ == kPageBytes && SizeOfPageHeaderData == kPageHeaderBytes && MAXIMUM_ALIGNOF == 8 &&
                  SizeofHeapTupleHeader == kTupleHeaderBytes &&
                  offsetof(HeapTupleHeaderData, t_infomask2) == kAttributeCountOffset &&
                  offsetof(HeapTupleHeaderData, t_infomask) == kInfoMaskOffset &&
                  offsetof(HeapTupleHeaderData, t_hoff) == kDataStartOffset,
              "pg_gpu needs PostgreSQL's default page size and layout");

namespace {

// A locker changes nothing that a snapshot sees, and neither does a transaction that is known to have aborted.
PageAge age_of(Page page, OffsetNumber last, const EndedWriters& ended) {
    PageAge age{true, false, InvalidTransactionId};
    const auto note = [&](TransactionId writer) {
        if (!TransactionIdIsNormal(writer) || writer == age.newest || !age.is_settled) return;
        age.is_settled = ended.include(writer);
        if (!age.is_settled || TransactionIdFollows(writer, age.newest)) age.newest = writer;
    };
    for (OffsetNumber item = FirstOffsetNumber; item <= last && age.is_settled; ++item) {
        const ItemIdData* pointer = PageGetItemId(page, item);
        if (!ItemIdIsNormal(pointer)) continue;
        auto* tuple = at_offset<HeapTupleHeaderData>(page, ItemIdGetOffset(pointer));
        if (HeapTupleHeaderXminInvalid(tuple)) continue;
        note(HeapTupleHeaderGetXmin(tuple));
        if ((tuple->t_infomask & HEAP_XMAX_INVALID) == 0 && !HEAP_XMAX_IS_LOCKED_ONLY(tuple->t_infomask)) {
            note(HeapTupleHeaderGetUpdateXid(tuple));
        }
        if ((tuple->t_infomask & HEAP_MOVED) != 0) note(HeapTupleHeaderGetXvac(tuple));
    }
    return age;
}

}  // namespace

HeapReader::HeapReader(Relation relation, Snapshot snapshot, BlockNumber table_pages)
    : relation_(relation), snapshot_(snapshot) {
    if (!RelationUsesLocalBuffers(relation) && table_pages > static_cast<BlockNumber>(NBuffers) / 4) {
        strategy_ = GetAccessStrategy(BAS_BULKREAD);
    }
#if PG_VERSION_NUM >= 180000
    // Two processes that only feed a device keep all the I/O workers busy. Any more do better to read for
    // themselves, with the system's read-ahead.
    uses_stream_ = ParallelWorkerNumber < 1 || io_method != IOMETHOD_WORKER || (io_direct_flags & IO_DIRECT_DATA) != 0;
#endif
}

void HeapReader::begin(std::span<const BlockNumber> blocks) {
    unread_ = blocks;
#if PG_VERSION_NUM >= 170000
    if (stream_ != nullptr || !uses_stream_) return;
    const auto next_block = [](ReadStream* /*stream*/, void* reader, void* /*buffer_data*/) {
        std::span<const BlockNumber>& unread = static_cast<HeapReader*>(reader)->unread_;
        return unread.empty() ? InvalidBlockNumber : std::exchange(unread, unread.subspan(1)).front();
    };
#if PG_VERSION_NUM >= 180000
    constexpr int kFlags = READ_STREAM_SEQUENTIAL | READ_STREAM_USE_BATCHING;
#else
    constexpr int kFlags = READ_STREAM_SEQUENTIAL;
#endif
    const InContext in(memory_);
    stream_ = read_stream_begin_relation(kFlags, strategy_, relation_, MAIN_FORKNUM, next_block, this, 0);
#endif
}

Buffer HeapReader::next() {
    CHECK_FOR_INTERRUPTS();
    const int64 reads = pgBufferUsage.shared_blks_read;
    Buffer buffer = InvalidBuffer;
#if PG_VERSION_NUM >= 170000
    if (stream_ != nullptr) buffer = read_stream_next_buffer(stream_, nullptr);
#endif
    if (stream_ == nullptr) buffer = read_one(std::exchange(unread_, unread_.subspan(1)).front());
    for (size_t offset = 0; offset < 256; offset += 64) __builtin_prefetch(BufferGetPage(buffer) + offset);
    const bool missed = strategy_ != nullptr && pgBufferUsage.shared_blks_read != reads;
    pages_since_miss_ = missed ? 0 : pages_since_miss_ + 1;
    return buffer;
}

void HeapReader::end() {
    unread_ = {};
#if PG_VERSION_NUM >= 170000
    if (stream_ != nullptr) read_stream_reset(stream_);
#endif
}

void HeapReader::close() {
#if PG_VERSION_NUM >= 170000
    if (stream_ != nullptr) read_stream_end(std::exchange(stream_, nullptr));
#endif
    if (strategy_ != nullptr) FreeAccessStrategy(std::exchange(strategy_, nullptr));
}

// A pin keeps pruning from starting, but only the lock waits for one that has.
Buffer HeapReader::revisit(BlockNumber block) const {
    const Buffer buffer = read_one(block);
    LockBuffer(buffer, BUFFER_LOCK_SHARE);
#if PG_VERSION_NUM < 170000
    TestForOldSnapshot(snapshot_, relation_, BufferGetPage(buffer));
#endif
    LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
    return buffer;
}

uint32_t HeapReader::list_visible(Buffer buffer, uint16_t* items, PageAge* age) {
    // A page that is being cached is read once, so pruning it would only write WAL for the follower to read.
    if (age == nullptr) heap_page_prune_opt(relation_, buffer);
    const EndedWriters* ended = age == nullptr ? nullptr : ended_ ? &*ended_ : &ended_.emplace(snapshot_);
    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    Page page = BufferGetPage(buffer);
#if PG_VERSION_NUM < 170000
    TestForOldSnapshot(snapshot_, relation_, page);
#endif
    // On a standby, the page's flag can be ahead of the snapshot.
    const bool all_visible = PageIsAllVisible(page) && !snapshot_->takenDuringRecovery;
    const bool serializable = CheckForSerializableConflictOutNeeded(relation_, snapshot_);
    const OffsetNumber last = std::min<OffsetNumber>(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);
    HeapTupleData tuple{};
    tuple.t_tableOid = RelationGetRelid(relation_);
    ItemPointerSetBlockNumber(&tuple.t_self, BufferGetBlockNumber(buffer));

    uint32_t count = 0;
    for (OffsetNumber item = FirstOffsetNumber; item <= last; ++item) {
        const ItemIdData* pointer = PageGetItemId(page, item);
        bool visible = ItemIdIsNormal(pointer);
        if (visible && (!all_visible || serializable)) {
            tuple.t_data = at_offset<HeapTupleHeaderData>(page, ItemIdGetOffset(pointer));
            tuple.t_len = ItemIdGetLength(pointer);
            ItemPointerSetOffsetNumber(&tuple.t_self, item);
            visible = all_visible || HeapTupleSatisfiesVisibility(&tuple, snapshot_, buffer);
            if (serializable) HeapCheckForSerializableConflictOut(visible, relation_, &tuple, buffer, snapshot_);
        }
        if (visible) items[count++] = item;
    }
    if (age != nullptr)
        *age = all_visible ? PageAge{true, true, InvalidTransactionId} : age_of(page, last, *ended);
    LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
    if (counts_rows) count_rows_read(relation_, count);
    return count;
}

void count_rows_read(Relation relation, uint64_t rows) {
    if (!pgstat_should_count_relation(relation)) return;
#if PG_VERSION_NUM >= 160000
    relation->pgstat_info->counts.tuples_returned += static_cast<int64>(rows);
#else
    relation->pgstat_info->t_counts.t_tuples_returned += static_cast<int64>(rows);
#endif
}

}  // namespace pg_gpu
