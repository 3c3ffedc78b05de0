// Where a scan's candidate rows come from. Each source gives its rows in heap order, and the scan merges them.
#pragma once

#include "src/server.h"

extern "C" {
#include "executor/tuptable.h"
}

namespace pg_gpu {

// A place in the heap, as a number that sorts in heap order.
using Position = uint64_t;
constexpr Position kEndOfHeap = UINT64_MAX;

inline Position position_of(BlockNumber block, uint32_t item = 0) { return Position{block} << 16 | item; }
inline BlockNumber block_of(Position position) { return static_cast<BlockNumber>(position >> 16); }

inline ItemPointerData tid_of(Position position) {
    ItemPointerData tid;
    ItemPointerSet(&tid, block_of(position), static_cast<OffsetNumber>(position));
    return tid;
}

// How much of the WHERE clause a row has been through.
enum class Checked : uint8_t { kPassedDevice, kUndecided, kNotAtAll };

class RowSource {
public:
    // The next row's position if `has_row`. Otherwise a position that no later row precedes.
    [[nodiscard]] virtual Position position() const = 0;
    [[nodiscard]] virtual bool has_row() const = 0;

    // Without a row: does some work, which brings a row or moves the position on.
    virtual void advance() = 0;

    // With a row: stores it in the slot, where it stays valid until the next call of `advance`.
    virtual Checked take(TupleTableSlot* slot) = 0;

    // Gives up whatever is in flight.
    virtual void close() = 0;

protected:
    ~RowSource() = default;
};

}  // namespace pg_gpu
