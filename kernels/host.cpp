// The kernels' build for the host.
#include "kernels/catalog.h"

namespace pg_gpu {

void run_on_host(const Kernels::Task& task, const Pacing& pacing, Worker worker) {
    if (!pacing.follows_a_pause()) std::visit([&](const auto& one) { run_kernel(one, pacing, worker); }, task);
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
    apply_primitive<0, Primitives::kCount>({registers, program, 1, {}}, instruction);
    return registers.read(instruction.result, 0);
}

}  // namespace pg_gpu
