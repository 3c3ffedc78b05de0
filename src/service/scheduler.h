// Pairs queued chunks with free channels, on the device that pg_gpu.scheduler picks. The oldest chunk goes first,
// except that short statements overtake long ones. Thread-safe.
#pragma once

#include <mutex>
#include <optional>

#include "src/service/channel.h"
#include "src/service/device_load.h"

namespace pg_gpu {

class Scheduler {
public:
    struct Assignment {
        Slot* slot;
        Channel* channel;
    };

    explicit Scheduler(Queue& queue) : queue_(queue) {}

    // The context must outlive the scheduler.
    void add(Context& context);

    // Claims a chunk that can start now. Chunks that no open device can serve are failed.
    std::optional<Assignment> assign();
    void release(Channel& channel, bool has_run);

    // Frees the memory of the device's idle channels that have not needed it lately, or since a chunk was refused.
    void trim(uint32_t device);

private:
    struct Pool {
        std::vector<std::unique_ptr<Channel>> channels;
        std::vector<Channel*> free;
        uint32_t streaming = 0;  // channels that have heap pages
        DeviceLoad load;
        Instant refusal_time;  // of the last chunk that did not run
    };

    [[nodiscard]] bool can_serve(uint32_t device, const Slot& slot) const;
    [[nodiscard]] bool has_channel(uint32_t device, const Slot& slot) const;
    [[nodiscard]] bool is_urgent(uint32_t device, const Slot& slot) const;
    [[nodiscard]] std::optional<uint32_t> device_for(const Slot& slot, uint64_t queued_pages) const;
    [[nodiscard]] bool card_has_room(const Slot& slot) const;
    void add_load(uint32_t device, uint32_t pages);

    Queue& queue_;
    std::mutex mutex_;
    std::array<Pool, kMaxDevices> pools_;
    uint32_t turn_ = 0;
};

}  // namespace pg_gpu
