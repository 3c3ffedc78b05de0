// Steps through the heap a page at a time, on the host: for a cursor that has turned backward, and for a scan whose
// settings have changed.
#pragma once

#include "src/feed/tuple_batch.h"

namespace pg_gpu {

class PageWalker {
public:
    PageWalker(HeapReader& reader, BlockNumber table_pages) : reader_(reader), table_pages_(table_pages) {}

    // Stores the last visible row before `position` and moves the position to it. Returns false if there is none.
    bool step_back(Position& position, TupleTableSlot* slot);

    // The same for the next row, as far as the end of the position's page, or of the table.
    bool step_forward_in_page(Position& position, TupleTableSlot* slot);
    bool step_forward(Position& position, TupleTableSlot* slot);

private:
    void load(BlockNumber block, TupleTableSlot* slot);

    HeapReader& reader_;
    BlockNumber table_pages_;
    BlockNumber block_ = InvalidBlockNumber;
    TupleBatch rows_;
};

}  // namespace pg_gpu
