#include "src/service/steps/interpreter_memory.h"

namespace pg_gpu {
namespace {

// Shared memory is far faster to write and read again. But a launch cannot then pause inside a clause, so the program
// must be short and simple.
bool expands_in_shared(const DeviceDescription& device, const Program& program, ExpandedStrings expanded) {
    constexpr uint32_t kMostInstructions = 64;
    return !device.shares_host_memory && program.repertoire != Repertoire::kAll &&
           program.instructions.count <= kMostInstructions && expanded.bytes(32) <= device.preferred_shared_bytes;
}

uint32_t choose_batch_rows(const DeviceDescription& device, const Program& program, ExpandedStrings in_shared,
                           bool is_sink) {
    // With one row to a lane, each row has as much scratch memory as a heap tuple can hold, and a search is soon over.
    constexpr uint32_t kLeast = 32;
    constexpr uint32_t kLeastLong = 4;
    constexpr uint32_t kBytesBetweenPauses = 8 << 20;
    if (program.longest > 0) {
        const uint32_t most_bytes = program.makes_strings ? Scratch::kBytes : kBytesBetweenPauses;
        return std::clamp(most_bytes / program.longest, kLeastLong, kLeast);
    }
    uint32_t rows = program.makes_strings || program.searches ? kLeast : device.max_batch_rows;
    // But such a batch pays so much for dispatch that it is better to have fewer warps resident. So does a sink,
    // which combines the rows of each batch.
    const auto most_bytes = [&] {
        return device.preferred_shared_bytes * (is_sink ? 4 : rows > 2 * kLeast ? 2 : 3) / 2;
    };
    while (rows > kLeast && evaluate_shared_bytes(program, rows) + in_shared.bytes(rows) > most_bytes()) rows -= kLeast;
    return rows;
}

// All the warps of a large card would take more than a low pg_gpu.memory_limit allows.
uint32_t affordable_workers(Context& context, uint32_t wanted, size_t bytes_for_each) {
    constexpr size_t kShareOfLimit = 8;
    const size_t affordable = context.status().own().limit / kShareOfLimit / bytes_for_each;
    return std::min<size_t>(wanted, std::max<size_t>(affordable, kMaxBlockWarps));
}

}  // namespace

InterpreterMemory::InterpreterMemory(Context& context, const Program& program, ExpandedStrings expanded,
                                     uint32_t workers, BlockLayout& layout, bool is_sink)
    : repertoire_(program.repertoire), expanded_(expanded) {
    const DeviceDescription& device = context.device().description();
    const ExpandedStrings in_shared = expands_in_shared(device, program, expanded) ? expanded : ExpandedStrings{};
    batch_rows_ = choose_batch_rows(device, program, in_shared, is_sink);
    shared_bytes_ = evaluate_shared_bytes(program, batch_rows_) + in_shared.bytes(batch_rows_);
    const uint32_t expanded_bytes = expanded.bytes(batch_rows_) - in_shared.bytes(batch_rows_);
    workers_ = affordable_workers(context, workers,
                                  shared_bytes_ + expanded_bytes + (program.makes_strings ? Scratch::kBytes : 0));
    // A launch is rounded up to whole blocks.
    const size_t provided = program.instructions.count > 0 ? workers_ + kMaxBlockWarps : 0;
    scratch_ = layout.add<uint8_t>(program.makes_strings ? provided * Scratch::kBytes : 0, Workplace::kAlignment);
    expanded_memory_ = layout.add<uint8_t>(provided * expanded_bytes, Workplace::kAlignment);
    saved_workspaces_ = layout.add<uint8_t>(provided * shared_bytes_, Workplace::kAlignment);
}

Launch InterpreterMemory::launch(EvaluateTask task, uint8_t* memory) const {
    task.batch_rows = batch_rows_;
    task.scratch = scratch_.in(memory);
    task.expanded = expanded_;
    task.expanded_memory = expanded_memory_.count > 0 ? expanded_memory_.in(memory) : nullptr;
    task.saved_workspaces = saved_workspaces_.in(memory);
    const bool is_query = task.query.is_undecided != nullptr;
    // Clauses that narrow whole tiles' bitmaps in place are like a scan's.
    const QueryPass& pass = task.query;
    const bool is_like_scan =
        !is_query || (repertoire_ == Repertoire::kBasic && pass.starts_undecided && pass.slice_shift == 0);
    if (is_query && is_like_scan) task.query = {};
    return {repertoire_ == Repertoire::kAll ? Kernels::Task(task)
            : !is_like_scan                 ? Kernels::Task(QueryEvaluateTask{task})
                                            : Kernels::Task(BasicEvaluateTask{task}),
            workers_, shared_bytes_, is_query};
}

}  // namespace pg_gpu
