#include "src/feed/page_walker.h"

#include "kernels/base/platform.h"

namespace pg_gpu {

void PageWalker::load(BlockNumber block, TupleTableSlot* slot) {
    if (std::exchange(block_, block) == block) return;
    ExecClearTuple(slot);
    rows_.clear();
    rows_.add_unchecked(reader_, {&block, 1});
}

bool PageWalker::step_back(Position& position, TupleTableSlot* slot) {
    for (int64_t block = std::min<int64_t>(block_of(position), int64_t{table_pages_} - 1); block >= 0; --block) {
        load(static_cast<BlockNumber>(block), slot);
        for (size_t index = rows_.size(); index-- > 0;) {
            if (rows_.position(index) >= position) continue;
            position = rows_.position(index);
            rows_.store(index, reader_, slot);
            return true;
        }
    }
    return false;
}

bool PageWalker::step_forward_in_page(Position& position, TupleTableSlot* slot) {
    load(block_of(position), slot);
    const uint32_t index =
        last_at_most(rows_.size() + 1, [&](uint32_t i) { return rows_.position(i - 1) <= position; });
    if (index == rows_.size()) return false;
    position = rows_.position(index);
    rows_.store(index, reader_, slot);
    return true;
}

bool PageWalker::step_forward(Position& position, TupleTableSlot* slot) {
    for (; block_of(position) < table_pages_; position = position_of(block_of(position) + 1)) {
        if (step_forward_in_page(position, slot)) return true;
    }
    return false;
}

}  // namespace pg_gpu
