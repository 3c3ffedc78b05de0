// One stream of a device and its working memory: takes a chunk through the kernels.
//
// A loader starts a chunk and a poller completes it. lane_streamed.cpp, lane_resident.cpp and lane_probe.cpp have the
// kinds of chunk.
#pragma once

#include "src/service/lane_memory.h"
#include "src/service/paced_stream.h"

namespace pg_gpu {

class Lane {
public:
    explicit Lane(Context& context) : context_(context), stream_(context), memory_(context) {}

    [[nodiscard]] Context& context() const { return context_; }
    [[nodiscard]] Slot& slot() const { return *slot_; }
    [[nodiscard]] LaneMemory& memory() { return memory_; }

    // Issues a claimed chunk's work. Returns false, having issued nothing, if the device lacks the memory for it
    // or a segment that it names.
    bool start(Slot& slot, Doorbell& bell);
    uint32_t streamed_pages = 0;  // of its chunk, for the scheduler, which must not read a finished chunk
    [[nodiscard]] bool rings_when_done() const { return rings_; }

    // Whether the device is done with the chunk. It may issue more work.
    bool poll();
    // After that: whether the chunk's result and report are complete.
    [[nodiscard]] bool has_succeeded() const { return stream_.is_complete(); }

private:
    static constexpr size_t kAlignment = 256;

    struct FinishMemory {
        Section<GroupTotals> totals;
        Section<uint64_t> top_scores;
        Section<uint64_t> slots;
        Section<uint64_t> accumulators;
        Section<uint64_t> hot_accumulators;
        size_t zeroed_bytes;  // from the totals on
        Section<GroupTable::Place> places;
        Section<uint8_t> records;
    };

    struct QualifierMemory {
        Section<uint32_t> bitmaps;
        Section<uint8_t> scratch;
        Section<uint8_t> saved_workspaces;
        FinishMemory finish;
    };

    [[nodiscard]] const Program& program() const { return *at_offset<Program>(buffer(), 0); }
    [[nodiscard]] const Request& request() const { return slot_->request; }
    [[nodiscard]] uint8_t* buffer() const { return context_.queue().buffer(*slot_); }
    [[nodiscard]] bool is_host() const { return context_.device().description().shares_host_memory; }
    [[nodiscard]] Report& report() const { return slot_->report; }

    void copy_input();
    [[nodiscard]] uint32_t evaluating_workers() const;
    [[nodiscard]] uint32_t batch_rows() const;
    QualifierMemory plan_qualifier(BlockLayout& layout);  // once the job has its tiles
    void qualify(const QualifierMemory& memory);
    void evaluate();
    FinishMemory plan_finish(BlockLayout& layout);
    void prepare_finish(const FinishMemory& memory);
    void finish();
    void end_use();

    bool start_streamed();
    bool start_packing();
    bool start_resident();
    bool list_parts();
    bool start_probe();
    void note_timings();
    void count_chunk() const;

    Context& context_;
    PacedStream stream_;
    LaneMemory memory_;
    DeviceMemory probe_memory_;

    Slot* slot_ = nullptr;
    Doorbell* bell_ = nullptr;
    Job job_{};
    bool rings_ = false;
    bool is_packing_ = false;
    uint64_t use_ = 0;  // of the segment store, or 0
};

}  // namespace pg_gpu
