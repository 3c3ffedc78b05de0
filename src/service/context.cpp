#include "src/service/context.h"

#include <unistd.h>

#include "src/service/gauging.h"
#include "src/service/log.h"

namespace pg_gpu {

std::string device_label(uint32_t id, const std::string& name) {
    return "device " + std::to_string(id) + " (" + name + ")";
}

Context::Context(uint32_t id, const DeviceCandidate& candidate, Queue& queue, std::span<uint8_t> shared_buffers,
                 const Contexts& all)
    : id_(id),
      queue_(queue),
      all_(all),
      device_(candidate.open()),
      mapped_queue_(device_->map_host(&queue, queue.bytes(), false)),
      store_(*device_, queue, id) {
    map_shared_buffers(shared_buffers);
    status().reads_in_place = shared_buffers_ != nullptr;
    status().channels = device_->description().channels;
    status().pooled_workers = device_->description().pooled_workers;
    status().double_slowdown = device_->description().double_slowdown;
    status().copy_bandwidth = status().memory_bandwidth = status().launch_seconds = 0;
    if (!device_->description().shares_host_memory)
        gauge_briefly(*device_, {queue.arena(), queue.arena_bytes()}, status());
    status().free_memory = device_->free_memory();
    announce(candidate);
}

void Context::map_shared_buffers(std::span<uint8_t> buffers) {
    if (buffers.empty()) return;
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t lead = address_of(buffers.data()) % page;
    try {
        shared_buffers_ = device_->map_host(buffers.data() - lead, align_up(lead + buffers.size(), page), true) + lead;
    } catch (const DeviceError& error) {
        log_line("device " + std::to_string(id_) + " cannot read shared buffers in place: " + error.what());
    }
}

void Context::announce(const DeviceCandidate& candidate) {
    std::string attributes;
    for (const auto& [name, value] : device_->description().attributes) {
        attributes.append(name).append("\t").append(value).append("\n");
    }
    status().attributes.assign(attributes);
    if (status().failures > 1) return;  // a device that keeps failing is not news
    const std::string label = device_label(id_, candidate.name);
    log_line(label + " is ready: " + name_of(candidate.kind) + ", " + std::to_string(status().free_memory >> 20) +
             " MB free, " + (shared_buffers_ != nullptr ? "reads shared buffers in place" : "is fed copies of pages"));
    for (const std::string& line : device_->description().log_lines) log_line(std::string(label).append(" ") + line);
}

}  // namespace pg_gpu
