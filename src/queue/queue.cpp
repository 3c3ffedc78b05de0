#include "src/queue/queue.h"

#include <sys/mman.h>

#include <new>

namespace pg_gpu {
namespace {

// Of the device that is running its chunk, or 0.
uint32_t device_bit(const Slot& slot) {
    const bool is_running = slot.state() == Slot::State::kRunning || slot.state() == Slot::State::kAbandoned;
    const auto device = static_cast<uint32_t>(slot.device);
    return is_running && device < kMaxDevices ? 1U << device : 0;
}

}  // namespace

void Slot::give_up() {
    atomic::write(&signals.is_unwanted, 1U);
    State seen = state_;
    while (seen != State::kAbandoned &&
           !state_.compare_exchange_weak(seen, seen == State::kRunning ? State::kAbandoned : State::kIdle)) {
    }
}

bool Slot::claim() {
    progress_time = Clock::now();
    State expected = State::kQueued;
    return state_.compare_exchange_strong(expected, State::kRunning);
}

bool Slot::finish(bool succeeded) {
    State expected = State::kRunning;
    const bool is_awaited = state_.compare_exchange_strong(expected, succeeded ? State::kDone : State::kFailed);
    if (!is_awaited && expected == State::kAbandoned) state_ = State::kIdle;
    finished.ring();
    return is_awaited;
}

Queue* Queue::create(size_t arena_bytes) {
    void* memory =
        mmap(nullptr, header_bytes() + arena_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    auto* queue = new (memory) Queue();
    queue->arena_bytes_ = arena_bytes;
    queue->memory_limit = queue->host_cache_size = queue->host_memory_limit = -1;
    return queue;
}

void Queue::destroy() { munmap(this, bytes()); }

void Queue::submit(Slot& slot) {
    const auto index = static_cast<uint32_t>(&slot - slots.data());
    slot.source = source_of(slot.request);
    const auto* streamed = std::get_if<StreamedRequest>(&slot.request);
    slot.pages = streamed != nullptr ? streamed->pages.count : 0;
    slot.keeps = streamed != nullptr && streamed->keeps;
    slot.signals = {};
    slot.queued_time = Clock::now();
    slot.state_ = Slot::State::kQueued;
    queued_[index / 64] |= uint64_t{1} << (index % 64);
    work.ring(1);
}

bool Queue::is_stuck(Duration limit) const {
    const Instant deadline = Clock::now() - limit;
    return std::any_of(slots.begin(), slots.end(), [&](const Slot& slot) {
        switch (slot.state()) {
        // A long wait in a queue that moves is load, not a hang.
        case Slot::State::kQueued: return slot.queued_time.load() < deadline && progress_time.load() < deadline;
        case Slot::State::kRunning:
        case Slot::State::kAbandoned: return slot.progress_time.load() < deadline;
        default: return false;
        }
    });
}

uint32_t Queue::opening_since(Instant time) const {
    uint32_t found = 0;
    for (uint32_t id = 0; id < kMaxDevices; ++id) {
        const Instant start = devices[id].opening_time;
        if (start != Instant() && start < time) found |= 1U << id;
    }
    return found;
}

uint32_t Queue::running() const {
    uint32_t found = 0;
    for (const Slot& slot : slots) found |= device_bit(slot);
    return found;
}

uint32_t Queue::longest_running() const {
    const Slot* oldest = nullptr;
    for (const Slot& slot : slots) {
        if (device_bit(slot) != 0 && (oldest == nullptr || slot.progress_time.load() < oldest->progress_time.load()))
            oldest = &slot;
    }
    return oldest != nullptr ? device_bit(*oldest) : 0;
}

void Queue::fail_pending() {
    for (Slot& slot : slots) {
        slot.claim();
        slot.finish(false);
    }
}

bool Queue::any_device(DeviceState state) const {
    const uint32_t count = std::min(device_count.load(), kMaxDevices);
    if (count == 0) return state == DeviceState::kStarting;
    return std::any_of(devices.begin(), devices.begin() + count,
                       [&](const DeviceStatus& device) { return device.state == state; });
}

}  // namespace pg_gpu
