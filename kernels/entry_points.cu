// The kernels' build for the GPU. Each takes its pacing, its task, and the bytes of dynamic shared memory that each
// warp has.
#include <string_view>

#include "kernels/catalog.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kThreads = kMaxBlockWarps * warp::kLanes;

__device__ __forceinline__ Worker this_worker(uint32_t shared_bytes) {
    extern __shared__ __align__(16) uint8_t shared[];
    const uint32_t warps = blockDim.x / warp::kLanes;
    // Taken from one lane, so that the compiler knows that a warp's lanes agree and keeps it out of their registers.
    const uint32_t local = warp::read_lane(threadIdx.x / warp::kLanes, 0);
    return {blockIdx.x * warps + local, gridDim.x * warps, shared + local * shared_bytes};
}

}  // namespace

// The second bound is the blocks that should fit a multiprocessor, which caps the kernel's registers.
#define ENTRY_POINT(name, Task, blocks)                                                                         \
    static_assert(std::string_view(#name) == Task::kName);                                                      \
    extern "C" __global__ void __launch_bounds__(kThreads, blocks)                                              \
        name(const __grid_constant__ Pacing pacing, const __grid_constant__ Task task, uint32_t shared_bytes) { \
        if (!pacing.follows_a_pause()) run_kernel(task, pacing, this_worker(shared_bytes));                     \
    }

ENTRY_POINT(gather, GatherTask, 8)
ENTRY_POINT(deform, DeformTask, 4)
ENTRY_POINT(place_toasted, PlaceToastedTask, 8)
ENTRY_POINT(select_rows, SelectTask, 8)
ENTRY_POINT(evaluate_basic, BasicEvaluateTask, 6)
ENTRY_POINT(evaluate, EvaluateTask, 7)
ENTRY_POINT(measure, MeasureTask, 4)
ENTRY_POINT(choose_symbols, ChooseSymbolsTask, 4)
ENTRY_POINT(measure_codes, MeasureCodesTask, 8)
ENTRY_POINT(pack_columns, PackTask, 4)
ENTRY_POINT(count_rows, CountTask, 8)
ENTRY_POINT(emit, EmitTask, 8)
ENTRY_POINT(deliver, DeliverTask, 8)
ENTRY_POINT(threshold, ThresholdTask, 8)
ENTRY_POINT(gauge, GaugeTask, 8)
ENTRY_POINT(evaluate_query, QueryEvaluateTask, 6)
ENTRY_POINT(clear, ClearTask, 8)
ENTRY_POINT(sum_blocks, SumBlocksTask, 8)
ENTRY_POINT(scan_blocks, ScanBlocksTask, 8)
ENTRY_POINT(test_codes, TestCodesTask, 8)
ENTRY_POINT(count_tiles, CountTilesTask, 8)
ENTRY_POINT(build_index, BuildIndexTask, 8)
ENTRY_POINT(list_runs, ListRunsTask, 8)
ENTRY_POINT(count_pairs, CountPairsTask, 8)
ENTRY_POINT(list_pairs, ListPairsTask, 8)
ENTRY_POINT(sum_columns, SumColumnsTask, 5)
ENTRY_POINT(fold_cells, FoldCellsTask, 8)
ENTRY_POINT(mark_firsts, MarkFirstsTask, 8)
ENTRY_POINT(pick_rows, PickRowsTask, 4)
ENTRY_POINT(sort_runs, SortRunsTask, 4)
ENTRY_POINT(merge_runs, MergeRunsTask, 4)
ENTRY_POINT(count_digits, CountDigitsTask, 8)
ENTRY_POINT(place_digits, PlaceDigitsTask, 8)
ENTRY_POINT(fold_pairs, FoldPairsTask, 8)
ENTRY_POINT(fold_frames, FoldFramesTask, 8)

}  // namespace pg_gpu
