// The kernels by name, for the code that launches them.
#pragma once

#include <array>

#include "kernels/base/warp.h"
#include "kernels/job.h"

namespace pg_gpu {

enum class Kernel : uint8_t {
    kGather,
    kDeform,
    kSelect,
    kEvaluateBasic,
    kEvaluate,
    kMeasure,
    kPack,
    kCount,
    kEmit,
    kDeliver,
    kCollectGroups,
    kThreshold,
    kProbe
};

// The entry points of kernels/entry_points.cu, in the order of Kernel.
inline constexpr std::array kKernelNames = {
    "gather",     "deform", "select_rows", "evaluate_basic", "evaluate",  "measure", "pack_columns",
    "count_rows", "emit",   "deliver",     "collect_groups", "threshold", "probe"};

// The kernels are compiled for blocks of at most this many warps.
constexpr uint32_t kMaxBlockWarps = 4;

// Runs one worker's share of a kernel on the calling thread.
void run_on_host(Kernel kernel, const Job& job, Worker worker);

// Applies an instruction's operator to up to three values. `program` holds its table, if it has one.
Value apply_on_host(Instruction instruction, const Value* operands, uint32_t count, const Program* program);

}  // namespace pg_gpu
