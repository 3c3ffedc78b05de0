// Every kernel, for the code that launches them.
//
// A kernel is a task, which holds what that kernel needs as the device addresses it, and an overload of `run_kernel`.
#pragma once

#include <array>
#include <variant>

#include "kernels/base/clear.h"
#include "kernels/base/gauge.h"
#include "kernels/base/prefix_sum.h"
#include "kernels/group/cells.h"
#include "kernels/join/pairs.h"
#include "kernels/scan/deform.h"
#include "kernels/scan/emit.h"
#include "kernels/scan/evaluate.h"
#include "kernels/scan/narrow.h"
#include "kernels/scan/pack.h"
#include "kernels/scan/sum_columns.h"
#include "kernels/scan/toasted.h"
#include "kernels/sort/merge.h"
#include "kernels/sort/radix.h"
#include "kernels/sort/threshold.h"
#include "kernels/window/frames.h"

namespace pg_gpu {

template <class... Tasks>
struct KernelList {
    using Task = std::variant<Tasks...>;

    // The entry points of kernels/entry_points.cu, by the task's index.
    static constexpr std::array kNames = {Tasks::kName...};
};

using Kernels = KernelList<GatherTask, DeformTask, SelectTask, BasicEvaluateTask, EvaluateTask, MeasureTask, PackTask,
                           CountTask, EmitTask, DeliverTask, ThresholdTask, GaugeTask, QueryEvaluateTask, ClearTask,
                           SumBlocksTask, ScanBlocksTask, TestCodesTask, CountTilesTask, BuildIndexTask, ListRunsTask,
                           CountPairsTask, ListPairsTask, FoldCellsTask, MarkFirstsTask, PickRowsTask, SortRunsTask,
                           MergeRunsTask, CountDigitsTask, PlaceDigitsTask, FoldPairsTask, FoldFramesTask,
                           PlaceToastedTask, ChooseSymbolsTask, MeasureCodesTask, SumColumnsTask>;

struct Launch {
    Kernels::Task task;
    uint32_t work_items;        // how many workers the kernel could keep busy
    uint32_t shared_bytes = 0;  // for each worker
    bool is_pooled = false;     // it may run on several threads of the host (kernels/base/atomic.h)
    Pacing pacing{};
};

// The kernels are compiled for blocks of at most this many warps.
constexpr uint32_t kMaxBlockWarps = 4;

// Runs one worker's share of a kernel on the calling thread.
void run_on_host(const Kernels::Task& task, const Pacing& pacing, Worker worker);

// Applies an instruction's primitive to up to three values. `program` holds its table, if it has one.
Value apply_on_host(Instruction instruction, const Value* operands, uint32_t count, const Program* program);

}  // namespace pg_gpu
