// The service process, which alone loads the driver and runs the threads. It never calls PostgreSQL.
#pragma once

#include <sys/types.h>

#include <span>

#include "src/queue/queue.h"

namespace pg_gpu {

constexpr int kDeviceFaultExit = 3;  // the exit status after a fault, which the service has logged
constexpr int kFoundCardsExit = 4;

struct ServiceSettings {
    const char* devices;
    int loader_threads;
    int poller_threads;
};

// Call it in a freshly forked child. No exception leaves it.
[[noreturn]] void run_service(int log_pipe, const ServiceSettings& settings, Queue& queue,
                              std::span<uint8_t> shared_buffers) noexcept;

// The same for a scout, which exits with kFoundCardsExit if a new service would have more cards than the running one.
[[noreturn]] void run_scout(int log_pipe, const char* devices, Queue& queue) noexcept;

}  // namespace pg_gpu
