// Hands out the blocks that a scan must stream, each to one process, in ascending order.
#pragma once

#include "src/server.h"

extern "C" {
#include "storage/block.h"
}

namespace pg_gpu {

class BlockSupply {
public:
    // Appends up to `count` blocks, and at least one unless none is left.
    virtual void take(uint32_t count, Vector<BlockNumber>& blocks) = 0;
    // No block that is still to come is before this one. InvalidBlockNumber if none is.
    [[nodiscard]] virtual BlockNumber next() const = 0;

protected:
    ~BlockSupply() = default;
};

// Every block of a table from some block on. The processes of a parallel scan share its cursor.
struct BlockCursor {
    BlockNumber end;
    std::atomic<uint64_t> next;
};

class AllBlocks final : public BlockSupply {
public:
    explicit AllBlocks(BlockCursor& cursor) : cursor_(cursor) {}

    void take(uint32_t count, Vector<BlockNumber>& blocks) override {
        const uint64_t first = cursor_.next.fetch_add(count);
        const uint64_t end = std::min<uint64_t>(first + count, cursor_.end);
        for (uint64_t block = first; block < end; ++block) blocks.push_back(static_cast<BlockNumber>(block));
    }

    [[nodiscard]] BlockNumber next() const override {
        const uint64_t block = cursor_.next;
        return block < cursor_.end ? static_cast<BlockNumber>(block) : InvalidBlockNumber;
    }

private:
    BlockCursor& cursor_;
};

}  // namespace pg_gpu
