// One table's scan: merges its sources in heap order, rechecks what the device left open, and runs the host's
// clauses. Going forward it uses the devices; going backward it walks the pages itself.
#pragma once

#include "src/executor/block_supply.h"
#include "src/executor/page_walker.h"
#include "src/executor/scan_context.h"

extern "C" {
#include "access/parallel.h"
}

namespace pg_gpu {

class TableScan {
public:
    TableScan(ScanState& node, const CustomScan& plan);

    // Returns the node's scan slot, empty at the end.
    TupleTableSlot* next();
    void rescan();
    void end();

    // For a parallel scan. The leader creates the shared state, and workers attach to it.
    static size_t shared_bytes() { return sizeof(Shared); }
    void create_shared(void* memory);
    void reset_shared();
    void attach_shared(void* memory);
    void detach_shared();

    [[nodiscard]] Qualifier& qualifier() { return qualifier_; }
    [[nodiscard]] const ScanStatistics& statistics() const { return statistics_; }

private:
    struct Shared {
        BlockCursor cursor;
        ScanStatistics statistics;
    };

    enum class Mode : uint8_t { kUnstarted, kMerging, kWalking, kAtEnd };

    void open();
    void start_sources(BlockNumber first_block);
    void stop_sources();
    std::optional<Checked> next_candidate();
    std::optional<Checked> next_merged();
    std::optional<Checked> previous_candidate();
    bool passes(Checked checked);
    void flush_statistics();

    ScanState& node_;
    ScanPlan plan_;
    Qualifier qualifier_;
    ScanStatistics statistics_;
    uint64_t removed_by_device_ = 0;
    uint64_t removed_by_host_ = 0;
    bool was_rescanned_ = false;

    Shared* shared_ = nullptr;
    BlockCursor cursor_{};
    HeapReader* reader_ = nullptr;
    PageWalker* walker_ = nullptr;
    MemoryContext scan_memory_;    // from the start of the scan to its end or rescan
    MemoryContext source_memory_;  // while the sources run
    std::span<RowSource*> sources_;
    Mode mode_ = Mode::kUnstarted;
    Position position_ = 0;  // of the last candidate
};

}  // namespace pg_gpu
