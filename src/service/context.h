// An open device, with the queue and shared buffers mapped for it.
#pragma once

#include <span>

#include "src/service/segment_store.h"

namespace pg_gpu {

class Context;

// By device. An entry is set once, when its device has been opened.
using Contexts = std::array<std::atomic<Context*>, kMaxDevices>;

class Context {
public:
    // Fills in the device's status, but leaves its state alone. `shared_buffers` may be empty.
    Context(uint32_t id, const DeviceCandidate& candidate, Queue& queue, std::span<uint8_t> shared_buffers,
            const Contexts& all);

    [[nodiscard]] uint32_t id() const { return id_; }
    [[nodiscard]] Queue& queue() const { return queue_; }
    [[nodiscard]] DeviceStatus& status() const { return queue_.devices[id_]; }
    [[nodiscard]] Device& device() const { return *device_; }
    [[nodiscard]] SegmentStore& store() { return store_; }

    // Null unless that device is open.
    [[nodiscard]] Context* neighbour(uint32_t id) const { return all_.at(id); }

    // As kernels address them. Shared buffers are null if the device cannot read them.
    template <class T>
    [[nodiscard]] T* mapped(T* in_queue) const {
        return at_offset<T>(mapped_queue_, address_of(in_queue) - address_of(&queue_));
    }
    [[nodiscard]] const uint8_t* shared_buffers() const { return shared_buffers_; }

    std::atomic<bool> has_worked{false};  // it has completed a chunk

private:
    void map_shared_buffers(std::span<uint8_t> buffers);
    void announce(const DeviceCandidate& candidate);

    uint32_t id_;
    Queue& queue_;
    const Contexts& all_;
    std::unique_ptr<Device> device_;
    uint8_t* mapped_queue_;
    SegmentStore store_;
    const uint8_t* shared_buffers_ = nullptr;
};

// How the log refers to a device.
std::string device_label(uint32_t id, const std::string& name);

}  // namespace pg_gpu
