#include "src/service/steps/selection.h"

namespace pg_gpu {
namespace {

uint32_t most_workers(const Workplace& place) { return place.context.device().description().evaluating_workers; }

}  // namespace

Selection::Selection(const Workplace& place, const ScanRequest& request, uint32_t tile_count, int64_t longest_string,
                     ExpandedStrings expanded, BlockLayout& layout)
    : place_(place),
      request_(request),
      program_(program_in(place).for_strings_of(longest_string)),
      tile_count_(tile_count),
      slice_shift_(program_.is_costly ? slice_shift_for(program_, tile_count, most_workers(place)) : 0),
      bitmaps_(layout.add<uint32_t>(size_t{2} * tile_count * kTileWords, Workplace::kAlignment)),
      interpreter_(place.context, program_, expanded, std::min(tile_count << slice_shift_, most_workers(place)),
                   layout),
      top_scores_(layout.add<uint64_t>(program_.top_rows != 0 ? top_bucket_count(program_.top_rows) + 1 : 0)) {}

Tiles Selection::tiles(uint32_t part_count) const {
    const uint8_t* memory = place_.memory.get();
    return {request_.parts.in(memory), request_.first_tiles.in(memory), part_count, tile_count_, request_.columns};
}

RowBitmaps Selection::bitmaps() const {
    uint32_t* selected = bitmaps_.in(place_.memory.get());
    return {selected, selected + bitmaps_.count / 2};
}

void Selection::issue(const Tiles& tiles) const {
    uint8_t* memory = place_.memory.get();
    EvaluateTask task{};
    task.tiles = tiles;
    task.program = at_offset<Program>(memory, 0);
    task.bitmaps = bitmaps();
    task.top = {top_scores_.in(memory), program_.top_rows, false};
    task.query.slice_shift = slice_shift_;
    Stream& stream = place_.stream;
    if (program_.top_rows != 0) stream.clear(task.top.scores, top_scores_.bytes());
    stream.launch({SelectTask{tiles, task.program, task.bitmaps}, tiles.count});
    if (program_.instructions.count > 0) stream.launch(interpreter_.launch(task, memory));
    if (program_.top_rows == 0) return;
    stream.launch({ThresholdTask{task.top}, 1});
    task.first_instruction = program_.top_start;
    task.top.has_threshold = true;
    stream.launch(interpreter_.launch(task, memory));
}

void copy_input(const Workplace& place, const ScanRequest& request) {
    place.stream.mark(Stream::kStart);
    place.stream.copy_in(place.memory.get(), place.buffer(), request.input_bytes);
}

void count_scan(const Workplace& place, const ScanRequest& request) {
    DeviceStatus& status = place.context.status();
    place.context.has_worked.store(true, std::memory_order_relaxed);
    status.count(kChunks);
    status.count(kBytesIn, request.input_bytes);
    status.count(kKernelNanoseconds, std::chrono::nanoseconds(place.slot.report.timings.kernel).count());
}

}  // namespace pg_gpu
