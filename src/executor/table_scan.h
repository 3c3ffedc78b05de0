// One table's scan, or that of its partitions together: merges its sources in heap order, rechecks what the device left
// open, and runs the host's clauses. Going forward it uses the devices; going backward it walks the pages itself.
//
// The devices work ahead of the rows that have been returned. If a setting changes, that work is thrown away, and the
// scan starts again after the last row.
#pragma once

#include "src/cache/survey.h"
#include "src/executor/index_filter.h"
#include "src/executor/qualifier.h"
#include "src/executor/scanned_partitions.h"
#include "src/feed/page_walker.h"
#include "src/feed/resident_rows.h"
#include "src/feed/scan_head.h"

namespace pg_gpu {

class TableScan {
public:
    // `targets` are what is read of its rows.
    TableScan(ScanState& node, const ScanPlan& plan, ScannedPartitions& tables, Qualifier& qualifier,
              const List* targets);

    // Returns the node's scan slot, empty at the end.
    TupleTableSlot* next();
    void rescan();
    void end();
    // When the node ends: counts it in pg_stat_gpu, and notes if the device was of little use.
    void count_use() const;

    // Names the scan of the next partition, which this one starts early so that its round trip is hidden.
    void precede(TableScan& sibling) { sibling_ = &sibling; }
    void filter_pages(IndexFilter* filter);
    [[nodiscard]] const ScanPlan& plan() const { return plan_; }

    // For a parallel scan. The leader creates the shared state, and workers attach to it.
    size_t shared_bytes();
    void create_shared(void* memory, int workers);
    void reset_shared();
    void attach_shared(void* memory);
    void detach_shared();

    [[nodiscard]] Qualifier& qualifier() { return qualifier_; }
    [[nodiscard]] const ScanStatistics& statistics() const { return statistics_; }
    // Whether the device may pass rows that the user must not see, so that counting them would tell of their values.
    [[nodiscard]] bool counts_are_secret() const;
    [[nodiscard]] const char* cache_bypass() const { return bypass_; }

private:
    // Followed by the map.
    struct Shared {
        ScanCursors cursors;
        ScanStatistics statistics;
        uint32_t processes;
    };

    enum class Mode : uint8_t { kUnstarted, kStartedEarly, kMerging, kWalking, kAtEnd };

    void choose_columns(const List* targets);
    [[nodiscard]] bool may_offload() const;
    [[nodiscard]] const ScanMap& map() const;
    void survey();
    void open();
    void close();
    void begin_scan();
    void start_sources(BlockNumber first_block);
    void learn_sort_key();
    void start_siblings();
    void stop_sources();
    std::optional<Checked> next_in_circuit();
    std::optional<Checked> next_candidate();
    std::optional<Checked> next_merged();
    std::optional<Checked> next_on_host();
    std::optional<Checked> previous_candidate();
    bool passes(Checked checked);
    [[nodiscard]] bool settings_may_have_changed();
    void follow_settings();

    ScanState& node_;
    const ScanPlan& plan_;
    ScannedPartitions& tables_;
    Qualifier& qualifier_;
    ColumnSet columns_;  // the qualifier's, then any more that are wanted for output
    Vector<AttrNumber> output_attributes_;
    bool outputs_are_cacheable_ = false;
    ScanStatistics statistics_;
    uint64_t removed_by_device_ = 0;
    uint64_t removed_by_host_ = 0;
    double expected_rows_ = 0;  // over all loops
    double returned_rows_ = 0;
    bool has_only_range_tests_ = false;
    bool was_surveyed_ = false;
    bool was_cut_short_ = false;
    bool needed_host_ = false;  // for a clause that was planned for the device
    TableScan* sibling_ = nullptr;
    IndexFilter* filter_ = nullptr;

    bool reads_settings_;
    uint64_t checked_run_ = 0;  // of the executor, in which the settings were last looked at
    int restarts_ = 0;          // for changes of them
    bool stays_on_host_ = false;

    Shared* shared_ = nullptr;
    std::span<Survey> surveys_;  // of each table
    const ScanMap* map_ = nullptr;
    const char* bypass_ = nullptr;
    ScanCursors cursors_{};
    HeapReader* reader_ = nullptr;
    PageWalker* walker_ = nullptr;
    MemoryContext scan_memory_;    // from the start of the scan to its end or rescan
    MemoryContext source_memory_;  // while the sources run
    std::span<RowSource*> sources_;
    Mode mode_ = Mode::kUnstarted;
    Position position_ = 0;  // of the last candidate

    // A scan with a head goes from there to the last page, and then from the first page to the head.
    bool is_synchronized_;
    ScanHead* head_ = nullptr;
    BlockNumber stop_block_ = InvalidBlockNumber;
};

}  // namespace pg_gpu
