#include "src/device/thread_pool.h"

#include <pthread.h>

namespace pg_gpu {
namespace {

// A query's next launch mostly follows sooner than a sleeping thread would wake.
void await(Doorbell& bell, std::unique_lock<std::mutex>& lock) {
    const uint32_t seen = bell.rings();
    lock.unlock();
    if (!bell.spin(seen, std::chrono::microseconds(30))) bell.sleep(seen, std::chrono::hours(1));
    lock.lock();
}

}  // namespace

ThreadPool::ThreadPool(uint32_t threads) {
    for (uint32_t i = 1; i < threads; ++i) threads_.emplace_back([this] { serve(); });
}

ThreadPool::~ThreadPool() {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    opened_.ring();
}

void ThreadPool::advance(Loop& loop, std::unique_lock<std::mutex>& lock) {
    const uint32_t index = loop.started++;
    if (loop.started == loop.count) std::erase(open_, &loop);
    lock.unlock();
    loop.work(index);
    lock.lock();
    if (++loop.finished == loop.count) finished_.ring();
}

void ThreadPool::run(uint32_t count, const std::function<void(uint32_t)>& work) {
    if (count == 1) return work(0);
    Loop loop{work, count, 0, 0};
    std::unique_lock lock(mutex_);
    open_.push_back(&loop);
    opened_.ring(static_cast<int>(count) - 1);
    while (loop.started < count) advance(loop, lock);
    while (loop.finished < count) await(finished_, lock);
}

void ThreadPool::serve() {
    pthread_setname_np(pthread_self(), "gpu cpu pool");
    std::unique_lock lock(mutex_);
    while (!is_stopping_) {
        if (open_.empty()) {
            await(opened_, lock);
        } else {
            advance(*open_.front(), lock);
        }
    }
}

}  // namespace pg_gpu
