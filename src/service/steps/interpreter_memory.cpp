#include "src/service/steps/interpreter_memory.h"

namespace pg_gpu {
namespace {

uint32_t choose_batch_rows(const DeviceDescription& device, const Program& program, bool is_sink) {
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
    while (rows > kLeast && evaluate_shared_bytes(program, rows) > most_bytes()) rows -= kLeast;
    return rows;
}

// All the warps of a large card would take more than a low pg_gpu.memory_limit allows.
uint32_t affordable_workers(Context& context, uint32_t wanted, size_t bytes_for_each) {
    constexpr size_t kShareOfLimit = 8;
    const size_t affordable = context.status().memory_limit / kShareOfLimit / bytes_for_each;
    return std::min<size_t>(wanted, std::max<size_t>(affordable, kMaxBlockWarps));
}

}  // namespace

InterpreterMemory::InterpreterMemory(Context& context, const Program& program, uint32_t workers, BlockLayout& layout,
                                     bool is_sink)
    : repertoire_(program.repertoire),
      batch_rows_(choose_batch_rows(context.device().description(), program, is_sink)),
      shared_bytes_(evaluate_shared_bytes(program, batch_rows_)),
      workers_(affordable_workers(context, workers, shared_bytes_ + (program.makes_strings ? Scratch::kBytes : 0))) {
    // A launch is rounded up to whole blocks.
    const size_t provided = program.instructions.count > 0 ? workers_ + kMaxBlockWarps : 0;
    scratch_ = layout.add<uint8_t>(program.makes_strings ? provided * Scratch::kBytes : 0, Workplace::kAlignment);
    saved_workspaces_ = layout.add<uint8_t>(provided * shared_bytes_, Workplace::kAlignment);
}

Launch InterpreterMemory::launch(EvaluateTask task, uint8_t* memory) const {
    task.batch_rows = batch_rows_;
    task.scratch = scratch_.in(memory);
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
