// The kernel that zeroes a query's memory. Unlike the driver's own fill it can pause, and the CPU device shares it
// among its threads.
#pragma once

#include "kernels/base/pace.h"

namespace pg_gpu {

struct ClearTask {
    static constexpr const char* kName = "clear";
    static constexpr uint32_t kItemWords = 2048;

    WideWord* words;
    size_t count;

    [[nodiscard]] PORTABLE uint32_t items() const {
        return static_cast<uint32_t>(divide_up<size_t>(count, kItemWords));
    }
};

PORTABLE void run_kernel(const ClearTask& task, const Pacing& pacing, Worker worker) {
    for_each_item(pacing, worker, task.items(), [&](uint32_t item) {
        const size_t first = size_t{item} * ClearTask::kItemWords;
        const size_t end = lesser(first + ClearTask::kItemWords, task.count);
        for (size_t i = first + warp::lane(); i < end; i += warp::kLanes) task.words[i] = {};
    });
}

}  // namespace pg_gpu
