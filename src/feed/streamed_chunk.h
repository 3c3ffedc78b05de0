// One chunk of heap pages on its way to a device and back.
#pragma once

#include "src/feed/detoaster.h"
#include "src/feed/filler.h"
#include "src/feed/scan_context.h"
#include "src/feed/tuple_batch.h"
#include "src/feed/tuple_layout.h"
#include "src/runtime/chunk_lease.h"

namespace pg_gpu {

class StreamedChunk {
public:
    explicit StreamedChunk(const ScanContext& scan) : scan_(scan) {}

    struct Feeding {
        bool in_place;
        bool may_copy_in_part;
        const TupleLayout& layout;
        Filler* filler;  // null unless the columns are to be kept
        Detoaster::Room room;
    };

    // Takes room in the queue for up to `pages` pages. Returns false if there is none.
    bool reserve(uint32_t pages, const Feeding& feeding, LeaseHolder& holder);

    // Feeds as many of the blocks as it can, from the first on, and submits them. Returns how many. If that is
    // none, the room is given back.
    size_t submit(std::span<const BlockNumber> blocks);

    // Takes the blocks for the host to evaluate instead.
    void keep_on_host(std::span<const BlockNumber> blocks);

    // Waits for the device and fills the batch. If the device fails, the batch has every row, unchecked.
    // Returns false, with no rows, if the pages turn out to have TOASTed values for which it had no room.
    bool harvest();
    // Gives its blocks back, in front of the others, so that they can be fed again.
    void take_back(Vector<BlockNumber>& pending);
    void abandon();

    [[nodiscard]] bool is_in_flight() const { return lease_.is_held(); }
    [[nodiscard]] bool gave_few_rows() const {
        return are_few(static_cast<double>(batch_.size()), static_cast<double>(blocks_.size()));
    }
    [[nodiscard]] BlockNumber first_block() const { return blocks_.front(); }
    [[nodiscard]] const Detoaster& detoaster() const { return detoaster_; }
    [[nodiscard]] TupleBatch& batch() { return batch_; }
    [[nodiscard]] const TupleBatch& batch() const { return batch_; }

private:
    [[nodiscard]] uint32_t row_count() const { return static_cast<uint32_t>(request_.items.count); }
    bool add_page(Buffer buffer, BlockNumber block);
    void copy_page(Buffer buffer, std::span<const uint16_t> items, uint32_t index);
    void add_row(size_t page, uint16_t item, Checked checked);
    void collect_rows();
    void leave_to_host();

    const ScanContext& scan_;
    Filler* filler_ = nullptr;
    std::optional<Fill> fill_;
    ChunkLease lease_;
    StreamedRequest request_{};
    uint32_t row_capacity_ = 0;
    Vector<BlockNumber> blocks_;
    Vector<Buffer> pins_;
    std::span<const Attribute> attributes_;
    bool tries_in_part_ = false;
    Vector<bool> is_in_part_;  // for each page that was copied
    Detoaster detoaster_;
    TupleBatch batch_;
};

}  // namespace pg_gpu
