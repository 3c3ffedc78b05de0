#include "src/service/steps/reduction.h"

#include <bit>

namespace pg_gpu {
namespace {

constexpr uint32_t kMaxHotGroups = 128;

}  // namespace

// What must start as zeros is together, so that one call clears it.
Reduction::Reduction(const Workplace& place, const ScanRequest& request, const Program& program, uint32_t tile_count,
                     BlockLayout& layout)
    : place_(place), group_result_(request.group_result), wanted_rows_(program.top_rows) {
    constexpr size_t kAlignment = Workplace::kAlignment;
    const uint32_t accumulators = program.grouping != 0 ? grouping_of(program).accumulator_count : 0;
    if (accumulators != 0) {
        sizes_.capacity = request.group_capacity;
        sizes_.bucket_mask = std::bit_ceil(2 * sizes_.capacity) - 1;
        sizes_.hot_groups = place.is_host() ? 0 : std::min(sizes_.capacity, kMaxHotGroups);
        sizes_.replicas = tile_count > 1024 ? 256 : 32;
        sizes_.result_bytes = group_result_.count - sizeof(GroupTotals);
        sizes_.line_capacity = sizes_.capacity + sizes_.result_bytes / kRecordLineBytes;
    }
    totals_ = layout.add<GroupTotals>(accumulators != 0 ? 1 : 0, kAlignment);
    top_scores_ = layout.add<uint64_t>(wanted_rows_ != 0 ? top_bucket_count(wanted_rows_) + 1 : 0);
    buckets_ = layout.add<uint64_t>(accumulators != 0 ? sizes_.bucket_mask + 1 : 0, kAlignment);
    accumulators_ = layout.add<uint64_t>(size_t{sizes_.capacity} * accumulators, kAlignment);
    hot_accumulators_ = layout.add<uint64_t>(size_t{sizes_.hot_groups} * accumulators * sizes_.replicas, kAlignment);
    zeroed_bytes_ = accumulators != 0 || wanted_rows_ != 0 ? layout.size() - totals_.offset : 0;
    places_ = layout.add<GroupTable::Place>(sizes_.capacity, kAlignment);
    records_ = layout.add<uint8_t>(size_t{sizes_.line_capacity} * kRecordLineBytes, kAlignment);
}

GroupTable Reduction::groups() const {
    uint8_t* memory = place_.memory.get();
    GroupTable table = sizes_;
    table.totals = totals_.in(memory);
    table.buckets = buckets_.in(memory);
    table.accumulators = accumulators_.in(memory);
    table.hot_accumulators = hot_accumulators_.in(memory);
    table.places = places_.in(memory);
    table.records = records_.in(memory);
    table.result = group_result_.in(place_.mapped_buffer());
    return table;
}

TopScores Reduction::top_scores() const { return {top_scores_.in(place_.memory.get()), wanted_rows_, false}; }

void Reduction::clear() const {
    if (zeroed_bytes_ > 0) place_.stream.clear(totals_.in(place_.memory.get()), zeroed_bytes_);
}

}  // namespace pg_gpu
