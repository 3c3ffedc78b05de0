// The memory in which a program reduces the rows that pass its filter: to groups, or to the top rows.
#pragma once

#include "src/service/steps/step.h"

namespace pg_gpu {

class Reduction {
public:
    // Adds the memory that it needs to the layout.
    Reduction(const Workplace& place, const ScanRequest& request, const Program& program, uint32_t tile_count,
              BlockLayout& layout);

    // These are for when the channel has the layout's memory.
    [[nodiscard]] GroupTable groups() const;
    [[nodiscard]] TopScores top_scores() const;
    void clear() const;

private:
    const Workplace& place_;
    Section<uint8_t> group_result_;
    GroupTable sizes_{};  // without its addresses
    uint32_t wanted_rows_;

    Section<GroupTotals> totals_;
    Section<uint64_t> top_scores_;
    Section<uint64_t> buckets_;
    Section<uint64_t> accumulators_;
    Section<uint64_t> hot_accumulators_;
    size_t zeroed_bytes_;  // from the totals on
    Section<GroupTable::Place> places_;
    Section<uint8_t> records_;
};

}  // namespace pg_gpu
