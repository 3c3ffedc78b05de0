// Rows from heap pages: keeps a few chunks in flight, and chooses how large each is and how it is fed.
// Pages that no device can take are evaluated on the host, in their turn.
#pragma once

#include "src/feed/block_supply.h"
#include "src/feed/streamed_chunk.h"
#include "src/feed/toast_forecast.h"

namespace pg_gpu {

class StreamSource final : public RowSource, LeaseHolder {
public:
    // `filled` is the scan's map, or null if nothing is to be kept.
    StreamSource(const ScanContext& scan, BlockSupply& supply, const ScanMap* filled);

    // Puts the first chunk in flight.
    void start() { start_chunk(); }

    // Whether the last pages that it took found no room in the cache, or were not to be kept.
    [[nodiscard]] bool has_stopped_filling() const { return table_ != nullptr && !fills(); }

    [[nodiscard]] Position position() const override;
    [[nodiscard]] bool has_row() const override { return is_consuming_ && next_row_ < chunk(0).batch().size(); }
    void advance() override;
    Checked take(TupleTableSlot* slot) override;
    void close() override;
    void settle() override;

private:
    static constexpr size_t kMaxDepth = 3;

    [[nodiscard]] StreamedChunk& chunk(size_t index) const { return *chunks_[(first_ + index) % kMaxDepth]; }
    [[nodiscard]] bool fills() const { return filling_layout_ && filler_->is_active(); }
    [[nodiscard]] bool keeps() const { return fills() || scan_.owner != nullptr; }
    void enter(const ScannedTable& table);
    void harvest(size_t index);
    bool start_chunk();
    bool start_on_device(StreamedChunk& next);
    std::span<const BlockNumber> next_blocks(uint32_t count);

    const ScanContext& scan_;
    BlockSupply& supply_;
    const ScanMap* filled_;
    // Of the table of the last blocks that were taken.
    const ScannedTable* table_ = nullptr;
    Filler* filler_ = nullptr;
    std::optional<TupleLayout> layout_;
    std::optional<TupleLayout> filling_layout_;

    std::array<StreamedChunk*, kMaxDepth> chunks_{};
    size_t first_ = 0;
    size_t count_ = 0;
    bool is_consuming_ = false;  // the first chunk's batch
    size_t next_row_ = 0;
    bool rows_are_few_ = scan_.expects_few_rows;  // by the last chunk, once there is one
    Vector<BlockNumber> pending_;                 // taken from the supply, and not yet in a chunk
    size_t depth_ = 1;
    uint32_t page_limit_;
    ToastForecast toast_;
    bool has_taken_back_ = false;  // so the next block has TOASTed values, whichever table it is of
};

// Whether chunks of those pages that are in shared buffers need not be copied.
bool can_read_in_place(Relation relation, uint32_t chunk_pages);

}  // namespace pg_gpu
