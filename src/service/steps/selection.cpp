#include "src/service/steps/selection.h"

namespace pg_gpu {

Selection::Selection(const Workplace& place, const ScanRequest& request, uint32_t tile_count, BlockLayout& layout)
    : place_(place),
      request_(request),
      program_(program_in(place)),
      tile_count_(tile_count),
      workers_(std::min(tile_count, place.context.device().description().evaluating_workers)),
      batch_rows_(choose_batch_rows()),
      bitmaps_(layout.add<uint32_t>(size_t{2} * tile_count * kTileWords, Workplace::kAlignment)),
      scratch_(layout.add<uint8_t>(program_.makes_strings ? provided_workers() * Scratch::kBytes : 0,
                                   Workplace::kAlignment)),
      saved_workspaces_(layout.add<uint8_t>(provided_workers() * evaluate_shared_bytes(program_, batch_rows_),
                                            Workplace::kAlignment)),
      reduction_(place, request, program_, tile_count, layout) {}

uint32_t Selection::choose_batch_rows() const {
    // With one row to a lane, each row has as much scratch memory as a heap tuple can hold, and a search is soon over.
    constexpr uint32_t kLeast = 32;
    const DeviceDescription& device = place_.context.device().description();
    uint32_t rows = program_.makes_strings || program_.searches ? kLeast : device.max_batch_rows;
    // But such a batch pays so much for dispatch that it is better to have fewer warps resident.
    const auto most_bytes = [&] { return device.preferred_shared_bytes * (rows > 2 * kLeast ? 2 : 3) / 2; };
    while (rows > kLeast && evaluate_shared_bytes(program_, rows) > most_bytes()) rows -= kLeast;
    return rows;
}

size_t Selection::provided_workers() const { return program_.instructions.count > 0 ? workers_ + kMaxBlockWarps : 0; }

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
    EvaluateTask task{.tiles = tiles,
                      .program = at_offset<Program>(memory, 0),
                      .bitmaps = bitmaps(),
                      .first_instruction = 0,
                      .batch_rows = batch_rows_,
                      .scratch = scratch_.in(memory),
                      .saved_workspaces = saved_workspaces_.in(memory),
                      .groups = reduction_.groups(),
                      .top = reduction_.top_scores()};
    Stream& stream = place_.stream;
    reduction_.clear();
    stream.launch({SelectTask{tiles, task.program, task.bitmaps}, tiles.count});
    if (program_.instructions.count > 0) evaluate(task);
    if (program_.grouping != 0) stream.launch({CollectGroupsTask{task.groups, task.program}, task.groups.capacity});
    if (program_.top_rows == 0) return;
    stream.launch({ThresholdTask{task.top}, 1});
    task.first_instruction = program_.top_start;
    task.top.has_threshold = true;
    evaluate(task);
}

void Selection::evaluate(const EvaluateTask& task) const {
    place_.stream.launch({program_.is_basic ? Kernels::Task(BasicEvaluateTask{task}) : Kernels::Task(task), workers_,
                          evaluate_shared_bytes(program_, batch_rows_)});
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
