#include "src/feed/tuple_batch.h"

#include "kernels/base/platform.h"

namespace pg_gpu {
namespace {

const ItemIdData* line_pointer(const void* page, Position position) {
    return &static_cast<const PageHeaderData*>(page)->pd_linp[static_cast<uint16_t>(position) - 1];
}

}  // namespace

void TupleBatch::add(const void* page, BlockNumber block, uint16_t item, Checked checked) {
    rows_.push_back({position_of(block, item), page, 0, 0, checked});
    __builtin_prefetch(line_pointer(page, item));
}

void TupleBatch::copy_tuples() {
    constexpr ptrdiff_t kLookAhead = 8;
    const auto source = [](const Row& row) {
        return at_offset<uint8_t>(row.page, ItemIdGetOffset(line_pointer(row.page, row.position)));
    };
    auto row = std::partition_point(rows_.begin(), rows_.end(), [](const Row& other) { return other.page == nullptr; });
    for (; row != rows_.end(); ++row) {
        if (rows_.end() - row > kLookAhead) {
            __builtin_prefetch(source(row[kLookAhead]));
            __builtin_prefetch(source(row[kLookAhead]) + PG_CACHE_LINE_SIZE / 2);
            __builtin_prefetch(source(row[kLookAhead]) + PG_CACHE_LINE_SIZE);
        }
        const ItemIdData pointer = *line_pointer(row->page, row->position);
        if (pointer.lp_flags != LP_NORMAL || pointer.lp_len < SizeofHeapTupleHeader ||
            pointer.lp_off + pointer.lp_len > BLCKSZ) {
            ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                    errmsg("invalid line pointer %u in block %u", static_cast<uint16_t>(row->position),
                           block_of(row->position)));
        }
        const size_t end = used_ + MAXALIGN(pointer.lp_len);
        if (end > tuples_.size()) tuples_.resize(end + end / 2);
        memcpy(&tuples_[used_], source(*row), pointer.lp_len);
        *row = {row->position, nullptr, static_cast<uint32_t>(used_), static_cast<uint16_t>(pointer.lp_len),
                row->checked};
        used_ = end;
    }
}

void TupleBatch::fetch(const HeapReader& reader, BlockNumber block, uint16_t item, Checked checked) {
    CHECK_FOR_INTERRUPTS();
    const Buffer buffer = reader.revisit(block);
    add(BufferGetPage(buffer), block, item, checked);
    copy_tuples();
    ReleaseBuffer(buffer);
}

void TupleBatch::add_unchecked(HeapReader& reader, std::span<const BlockNumber> blocks) {
    reader.read(blocks, [&](Buffer buffer, BlockNumber block) {
        std::array<uint16_t, MaxHeapTuplesPerPage> items;
        for (const uint16_t item : std::span(items.data(), reader.list_visible(buffer, block, items.data()))) {
            add(BufferGetPage(buffer), block, item, Checked::kNotAtAll);
        }
        copy_tuples();
        ReleaseBuffer(buffer);
        return true;
    });
}

Checked TupleBatch::store(size_t index, const HeapReader& reader, TupleTableSlot* slot) {
    const Row& row = rows_[index];
    const ScannedTable& table = reader.table_at(block_of(row.position));
    current_ = {row.length, tid_of(row.position - position_of(table.first_block)), RelationGetRelid(table.relation),
                at_offset<HeapTupleHeaderData>(tuples_.data(), row.offset)};
    if (table.conversion == nullptr) {
        ExecForceStoreHeapTuple(&current_, slot, false);  // copies only under EvalPlanQual
    } else {
        execute_attr_map_slot(table.conversion->attrMap, ExecStoreHeapTuple(&current_, table.own_slot, false), slot);
    }
    slot->tts_tid = current_.t_self;
    slot->tts_tableOid = current_.t_tableOid;
    return row.checked;
}

}  // namespace pg_gpu
