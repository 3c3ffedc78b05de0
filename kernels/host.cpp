// The kernels' build for the host.
#include "kernels/catalog.h"
#include "kernels/probe.h"
#include "kernels/scan/deform.h"
#include "kernels/scan/emit.h"
#include "kernels/scan/evaluate.h"
#include "kernels/scan/pack.h"

namespace pg_gpu {

void run_on_host(Kernel kernel, const Job& job, Worker worker) {
    if (job.pacing.follows_a_pause()) return;
    switch (kernel) {
    case Kernel::kGather: return gather_kernel(job, worker);
    case Kernel::kDeform: return deform_kernel(job, worker);
    case Kernel::kSelect: return select_kernel(job, worker);
    case Kernel::kEvaluateBasic:
    case Kernel::kEvaluate: return evaluate_kernel<false>(job, worker);
    case Kernel::kMeasure: return measure_kernel(job, worker);
    case Kernel::kPack: return pack_kernel(job, worker);
    case Kernel::kCount: return count_kernel(job, worker);
    case Kernel::kEmit: return emit_kernel(job, worker);
    case Kernel::kDeliver: return deliver_kernel(job, worker);
    case Kernel::kCollectGroups: return collect_groups_kernel(job, worker);
    case Kernel::kThreshold: return threshold_kernel(job, worker);
    case Kernel::kProbe: return probe_kernel(job, worker);
    }
}

Value apply_on_host(Instruction instruction, const Value* operands, uint32_t count, const Program* program) {
    constexpr uint32_t kCells = 4;  // the operands and the result
    int64_t memory[3 * kCells] = {};
    const RegisterFile registers = RegisterFile::place(memory, kCells, 0, 1);
    for (uint32_t i = 0; i < count; ++i) {
        registers.write(i, operands[i]);
        instruction.operands[i] = static_cast<uint8_t>(i);
    }
    instruction.result = kCells - 1;
    apply_operator<0, Operators::kCount>({registers, program, 1, {}}, instruction);
    return registers.read(instruction.result, 0);
}

}  // namespace pg_gpu
