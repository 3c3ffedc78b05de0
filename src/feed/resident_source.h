// Rows from the segments on one device, a window of blocks at a time.
//
// A window is as wide as its rows are expected to fit the result buffer: for a selective scan, the whole table.
// If they do not fit, the window is done in parts. If the device fails, its pages are streamed instead.
#pragma once

#include "src/feed/resident_chunk.h"
#include "src/feed/stream_source.h"

namespace pg_gpu {

class ResidentSource final : public RowSource, LeaseHolder {
public:
    struct Expectation {
        double row_bytes;    // of the whole scan's rows
        uint32_t processes;  // that share the scan
    };

    ResidentSource(const ScanContext& scan, const ScanMap& map, const ScanOutputs& outputs, uint32_t device,
                   std::atomic<uint32_t>& next_block, Expectation expected);

    // Puts the first window in flight without waiting for it.
    void start() { submit_more(); }

    [[nodiscard]] Position position() const override;
    [[nodiscard]] bool has_row() const override;
    void advance() override;
    Checked take(TupleTableSlot* slot) override;
    void close() override;

private:
    struct Stage {
        ResidentChunk* chunk;
        Window window;    // that is in the chunk
        BlockNumber end;  // of the blocks that the stage has claimed
        std::optional<ResidentChunk::Outcome> outcome;
    };

    void settle() override;
    [[nodiscard]] Stage& stage(size_t index) { return stages_[(first_ + index) % stages_.size()]; }
    [[nodiscard]] Stage& front() { return stages_[first_]; }
    [[nodiscard]] const Stage& front() const { return stages_[first_]; }
    [[nodiscard]] uint32_t window_size() const;
    [[nodiscard]] uint32_t claim_size(uint32_t blocks_left) const;
    [[nodiscard]] size_t room_for(Window window) const;
    void submit_more();
    void run_front();
    void harvest(Stage& one);
    void fall_back();
    void end_fallback();

    const ScanContext& scan_;
    std::atomic<uint32_t>& next_block_;
    uint32_t processes_;
    BlockNumber end_block_ = 0;
    uint32_t widest_;  // window
    uint32_t ramp_;    // a lower limit that grows, for a scan that may stop early
    double expected_bytes_per_block_;
    double bytes_per_block_;  // lately

    Vector<Stage> stages_;
    size_t first_ = 0;
    size_t count_ = 0;
    size_t depth_ = 1;
    bool is_consuming_ = false;  // the first stage's rows, or its fallback's
    MemoryContext fallback_memory_ = nullptr;
    StreamSource* fallback_ = nullptr;
};

}  // namespace pg_gpu
