// The threads on which the CPU device runs a whole query's launches. Thread-safe.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>
#include "src/queue/doorbell.h"

namespace pg_gpu {

class ThreadPool {
public:
    // The caller of `run` works too, so the pool has one thread fewer than `threads`.
    explicit ThreadPool(uint32_t threads);
    ~ThreadPool();

    // Calls `work` with each index below `count`, and returns when all calls have.
    void run(uint32_t count, const std::function<void(uint32_t)>& work);

private:
    struct Loop {
        const std::function<void(uint32_t)>& work;
        uint32_t count;
        uint32_t started;
        uint32_t finished;
    };

    // Runs one index of a loop that has some left, without the lock meanwhile.
    void advance(Loop& loop, std::unique_lock<std::mutex>& lock);
    void serve();

    std::mutex mutex_;
    std::deque<Loop*> open_;  // those that have indexes left
    bool is_stopping_ = false;
    Doorbell opened_;
    Doorbell finished_;
    std::vector<std::jthread> threads_;
};

}  // namespace pg_gpu
