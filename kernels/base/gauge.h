// The kernel with which a device's memory is measured.
#pragma once

#include "kernels/base/pace.h"

namespace pg_gpu {

// A chain visits every cell of the memory once, in an order that no prefetcher guesses.
constexpr uint32_t kChainCellBytes = 128;
constexpr uint32_t kChaseSteps = 16384;

struct GaugeTask {
    static constexpr const char* kName = "gauge";
    enum Action : uint8_t { kNothing, kSweep, kLink, kChase };

    uint8_t* memory;
    uint32_t bytes;  // a power of two
    Action action;
};

PORTABLE void run_kernel(const GaugeTask& task, const Pacing& /*pacing*/, Worker worker) {
    const uint32_t first = worker.index * warp::kLanes + warp::lane();
    const uint32_t stride = worker.count * warp::kLanes;
    const auto cell = [&](uint32_t index) { return at_offset<uint32_t>(task.memory, size_t{index} * kChainCellBytes); };
    if (task.action == GaugeTask::kSweep) {
        const auto* words = at_offset<WideWord>(task.memory, 0);
        uint64_t seen = 0;
        for (uint32_t i = first; i < task.bytes / sizeof(WideWord); i += stride) {
            const WideWord word = words[i];
            seen |= word.halves[0] | word.halves[1];
        }
        if (seen != 0) *cell(0) = 0;  // the memory is zero, but the compiler must not know
    } else if (task.action == GaugeTask::kLink) {
        const uint32_t cells = task.bytes / kChainCellBytes;
        for (uint32_t i = first; i < cells; i += stride) *cell(i) = (i * 1664525 + 1013904223) & (cells - 1);
    } else if (task.action == GaugeTask::kChase && first == 0) {
        // It goes on from where the last chase ended, so that a large chain is not found in a cache.
        const uint32_t mask = task.bytes / kChainCellBytes - 1;
        uint32_t position = cell(0)[1] & mask;
        for (uint32_t step = 0; step < kChaseSteps; ++step) position = *cell(position);
        cell(0)[1] = position;
    }
}

}  // namespace pg_gpu
