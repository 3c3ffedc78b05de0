// The CPU device: the kernels' host build, on one thread for each stream. A pool helps with whole queries.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "src/device/device.h"
#include "src/device/host_memory.h"
#include "src/device/thread_pool.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kMaxChannels = 32;
constexpr uint32_t kMaxThreads = 64;

std::string processor_name() {
    const std::string name = system_value("/proc/cpuinfo", "model name");
    return name.empty() ? "CPU" : name;
}

// Collects a chunk's steps and hands them to its thread together, so that the thread wakes once.
class CpuStream final : public Stream {
public:
    CpuStream(ThreadPool& pool, uint32_t threads)
        : pool_(pool), threads_(threads), thread_([this](const std::stop_token& stop) { work(stop); }) {}

    void copy_in(void* device, const void* host, size_t bytes) override { copy(device, host, bytes); }
    void copy_out(void* host, const void* device, size_t bytes) override { copy(host, device, bytes); }
    void clear(void* device, size_t bytes) override {
        steps_.emplace_back([=] { memset(device, 0, bytes); });
    }
    void launch(const Launch& launch) override {
        steps_.emplace_back([=, this] {
            const uint32_t workers = launch.is_pooled ? std::clamp(launch.work_items, 1U, threads_) : 1;
            pool_.run(workers, [&](uint32_t index) {
                thread_local std::vector<int128_t> shared;
                shared.resize(std::max(shared.size(), divide_up<size_t>(launch.shared_bytes, sizeof(int128_t))));
                run_on_host(launch.task, launch.pacing, {index, workers, reinterpret_cast<uint8_t*>(shared.data())});
            });
        });
    }
    void mark(Mark mark) override {
        steps_.emplace_back([=, this] { marks_[mark] = Clock::now(); });
    }
    bool end(Doorbell& bell) override {
        mark(kEnd);
        {
            const std::lock_guard lock(mutex_);
            bell_ = &bell;
        }
        wake_.notify_one();
        return true;
    }
    bool has_ended() override {
        const std::lock_guard lock(mutex_);
        return bell_ == nullptr;
    }
    Duration between(Mark first, Mark second) override { return marks_[second] - marks_[first]; }

private:
    void copy(void* to, const void* from, size_t bytes) {
        steps_.emplace_back([=] { memcpy(to, from, bytes); });
    }

    void work(const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "gpu cpu device");
        std::unique_lock lock(mutex_);
        while (wake_.wait(lock, stop, [this] { return bell_ != nullptr; })) {
            lock.unlock();
            for (const auto& step : steps_) step();
            steps_.clear();
            lock.lock();
            Doorbell* bell = std::exchange(bell_, nullptr);
            lock.unlock();
            bell->ring();
            lock.lock();
        }
    }

    ThreadPool& pool_;
    uint32_t threads_;
    std::vector<std::function<void()>> steps_;
    std::array<Instant, kMarkCount> marks_{};
    std::mutex mutex_;
    std::condition_variable_any wake_;
    Doorbell* bell_ = nullptr;  // set while the thread has the steps
    std::jthread thread_;
};

class CpuDevice final : public Device {
public:
    CpuDevice() {
        const auto bytes = [](long count) { return std::to_string(count) + " bytes"; };
        const unsigned cores = available_cores();
        auto& attributes = description_.attributes;
        attributes = {{"multiprocessors", std::to_string(cores)},
                      {"global memory size", bytes(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))},
                      {"integrated memory", "yes"},
                      {"unified addressing", "yes"},
                      {"host mapping", "yes"},
                      {"concurrent kernels", cores > 1 ? "yes" : "no"}};
        if (const std::string clock = system_value("/proc/cpuinfo", "cpu MHz"); !clock.empty()) {
            attributes.emplace_back("core clock", clock.substr(0, clock.find('.')) + " MHz");
        }
        if (const long size = sysconf(_SC_LEVEL2_CACHE_SIZE); size > 0) attributes.emplace_back("L2 size", bytes(size));
        description_.channels = std::clamp(cores + 2, 3U, kMaxChannels);
        description_.evaluating_workers = 1;
        description_.most_workers = description_.pooled_workers = threads_;
        description_.max_batch_rows = 256;
        description_.preferred_shared_bytes = 32 << 10;
        description_.shares_host_memory = description_.takes_host_memory = true;
    }

    [[nodiscard]] const DeviceDescription& description() const override { return description_; }

    size_t free_memory() override { return available_host_memory(); }

    // Mapped rather than taken from the heap, so that freeing it always returns it to the system.
    DeviceMemory allocate(size_t bytes, Tier /*tier*/) override {
        check_host_has_room(bytes, "allocating");
        void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) throw OutOfDeviceMemory("mmap of " + std::to_string(bytes) + " bytes failed");
        madvise(memory, bytes, MADV_HUGEPAGE);  // it will all be written, and small pages cost a fault each
        return {static_cast<uint8_t*>(memory), [bytes](uint8_t* start) { munmap(start, bytes); }};
    }

    uint8_t* map_host(void* memory, size_t /*bytes*/, bool /*read_only*/) override {
        return static_cast<uint8_t*>(memory);
    }

    std::unique_ptr<Stream> create_stream() override { return std::make_unique<CpuStream>(pool_, threads_); }

private:
    uint32_t threads_ = std::min(available_cores(), kMaxThreads);
    ThreadPool pool_{threads_};
    DeviceDescription description_{};
};

}  // namespace

DeviceCandidate cpu_device() {
    return {DeviceKind::kCpu, processor_name(), "", "", [] { return std::make_unique<CpuDevice>(); }};
}

}  // namespace pg_gpu
