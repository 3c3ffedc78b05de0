// The kernels' build for the GPU. Each takes a job, and the bytes of dynamic shared memory that each warp has.
#include "kernels/catalog.h"
#include "kernels/probe.h"
#include "kernels/scan/deform.h"
#include "kernels/scan/emit.h"
#include "kernels/scan/evaluate.h"
#include "kernels/scan/pack.h"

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
#define ENTRY_POINT(name, kernel, blocks)                                          \
    extern "C" __global__ void __launch_bounds__(kThreads, blocks)                 \
        name(const __grid_constant__ Job job, uint32_t shared_bytes) {             \
        if (!job.pacing.follows_a_pause()) kernel(job, this_worker(shared_bytes)); \
    }

ENTRY_POINT(gather, gather_kernel, 8)
ENTRY_POINT(deform, deform_kernel, 4)
ENTRY_POINT(select_rows, select_kernel, 8)
ENTRY_POINT(evaluate_basic, evaluate_kernel<true>, 6)
ENTRY_POINT(evaluate, evaluate_kernel<false>, 7)
ENTRY_POINT(measure, measure_kernel, 4)
ENTRY_POINT(pack_columns, pack_kernel, 4)
ENTRY_POINT(count_rows, count_kernel, 8)
ENTRY_POINT(emit, emit_kernel, 8)
ENTRY_POINT(deliver, deliver_kernel, 8)
ENTRY_POINT(collect_groups, collect_groups_kernel, 8)
ENTRY_POINT(threshold, threshold_kernel, 8)
ENTRY_POINT(probe, probe_kernel, 8)

}  // namespace pg_gpu
