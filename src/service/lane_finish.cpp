// What a chunk of either kind does after its filter: groups and top rows.
#include <bit>

#include "kernels/group/groups.h"
#include "kernels/sort/top_rows.h"
#include "src/service/lane.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kMaxHotGroups = 128;

}  // namespace

// Sizes the job's group table. What must start as zeros is together, so that one call clears it.
Lane::FinishMemory Lane::plan_finish(BlockLayout& layout) {
    GroupTable& table = job_.groups;
    const uint32_t accumulators = program().grouping != 0 ? grouping_of(program()).accumulator_count : 0;
    if (accumulators != 0) {
        table.capacity = request().group_capacity;
        table.slot_mask = std::bit_ceil(2 * table.capacity) - 1;
        table.hot_groups = is_host() ? 0 : std::min(table.capacity, kMaxHotGroups);
        table.replicas = job_.tile_count > 1024 ? 256 : 32;
        table.result_bytes = request().group_result.count - sizeof(GroupTotals);
        table.line_capacity = table.capacity + table.result_bytes / kRecordLineBytes;
    }
    FinishMemory memory{};
    memory.totals = layout.add<GroupTotals>(accumulators != 0 ? 1 : 0, kAlignment);
    memory.top_scores = layout.add<uint64_t>(program().top_rows != 0 ? top_bucket_count(program().top_rows) + 1 : 0);
    memory.slots = layout.add<uint64_t>(accumulators != 0 ? table.slot_mask + 1 : 0, kAlignment);
    memory.accumulators = layout.add<uint64_t>(size_t{table.capacity} * accumulators, kAlignment);
    memory.hot_accumulators =
        layout.add<uint64_t>(size_t{table.hot_groups} * accumulators * table.replicas, kAlignment);
    memory.zeroed_bytes = accumulators != 0 || program().top_rows != 0 ? layout.size() - memory.totals.offset : 0;
    memory.places = layout.add<GroupTable::Place>(table.capacity, kAlignment);
    memory.records = layout.add<uint8_t>(size_t{table.line_capacity} * kRecordLineBytes, kAlignment);
    return memory;
}

void Lane::prepare_finish(const FinishMemory& memory) {
    uint8_t* base = memory_.get();
    GroupTable& table = job_.groups;
    table.totals = memory.totals.in(base);
    table.slots = memory.slots.in(base);
    table.accumulators = memory.accumulators.in(base);
    table.hot_accumulators = memory.hot_accumulators.in(base);
    table.places = memory.places.in(base);
    table.records = memory.records.in(base);
    table.result = request().group_result.in(context_.mapped(buffer()));
    job_.top_scores = memory.top_scores.in(base);
    if (memory.zeroed_bytes > 0) stream_.clear(table.totals, memory.zeroed_bytes);
}

void Lane::finish() {
    if (program().grouping != 0) stream_.launch(Kernel::kCollectGroups, job_, job_.groups.capacity);
    if (program().top_rows == 0) return;
    stream_.launch(Kernel::kThreshold, job_, 1);
    job_.first_instruction = program().top_start;
    job_.has_threshold = true;
    evaluate();
}

}  // namespace pg_gpu
