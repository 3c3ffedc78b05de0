// Which devices the service uses: finds them, opens them, and backs off from those that fail.
#pragma once

#include "src/service/scheduler.h"

namespace pg_gpu {

class DeviceRoster {
public:
    // `setting` is a valid pg_gpu.devices.
    DeviceRoster(const std::string& setting, Queue& queue, std::span<uint8_t> shared_buffers);

    // Each is for one thread, since opening a device can take long.
    void open_due(Scheduler& scheduler);
    void tend(Scheduler& scheduler);  // the open ones

private:
    Queue& queue_;
    std::span<uint8_t> shared_buffers_;
    std::vector<DeviceCandidate> candidates_;
    Contexts contexts_{};  // they last as long as the process
    Instant next_look_at_host_;
};

// Marks a device as failed and sets when to try it again. Logs only what has not been logged.
void record_failure(Queue& queue, uint32_t device, const std::string& error);

// After a fault, only a new process can use a card again. The supervisor starts one.
[[noreturn]] void exit_on_fault(const Context& context, const DeviceError& error);

}  // namespace pg_gpu
