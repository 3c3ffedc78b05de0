#include "src/service/scheduler.h"

namespace pg_gpu {

void Scheduler::add(Context& context) {
    Pool pool;
    for (uint32_t i = 0; i < context.device().description().lanes; ++i) {
        pool.free.push_back(pool.lanes.emplace_back(std::make_unique<Lane>(context)).get());
    }
    const std::lock_guard lock(mutex_);
    pools_.at(context.id()) = std::move(pool);
}

bool Scheduler::can_serve(uint32_t device, const Slot& slot) const {
    const Pool& pool = pools_[device];
    if (slot.source == Request::Source::kResident && slot.device != static_cast<int32_t>(device)) return false;
    return !pool.lanes.empty() &&
           (slot.source != Request::Source::kPagesInPlace || pool.lanes.front()->context().shared_buffers() != nullptr);
}

// A resident chunk is short, so streamed ones leave it a lane.
bool Scheduler::has_lane(uint32_t device, const Slot& slot) const {
    return pools_[device].free.size() > (slot.source == Request::Source::kResident ? 0 : 1);
}

std::optional<uint32_t> Scheduler::device_for(const Slot& slot) const {
    for (uint32_t i = 0; i < kMaxDevices; ++i) {
        const uint32_t device = (turn_ + i) % kMaxDevices;
        if (can_serve(device, slot)) return device;
    }
    return std::nullopt;
}

std::optional<Scheduler::Assignment> Scheduler::assign() {
    const std::lock_guard lock(mutex_);
    for (;;) {
        Slot* oldest = nullptr;
        uint32_t chosen = 0;
        queue_.for_each_queued([&](Slot& slot) {
            const std::optional<uint32_t> device = device_for(slot);
            if (!device) {
                if (slot.claim()) slot.finish(false);
            } else if (has_lane(*device, slot) &&
                       (oldest == nullptr || slot.queued_time.load() < oldest->queued_time.load())) {
                oldest = &slot;
                chosen = *device;
            }
        });
        if (oldest == nullptr) return std::nullopt;
        if (!oldest->claim()) continue;
        // The slot may have been withdrawn and used again since it was looked at.
        if (!can_serve(chosen, *oldest)) {
            oldest->finish(false);
            continue;
        }
        oldest->device = static_cast<int32_t>(chosen);
        queue_.progress_time = Clock::now();
        if (oldest->source != Request::Source::kResident) turn_ = chosen + 1;
        Lane* lane = pools_[chosen].free.back();
        pools_[chosen].free.pop_back();
        return Assignment{oldest, lane};
    }
}

void Scheduler::release(Lane& lane) {
    bool has_waiting = false;
    {
        const std::lock_guard lock(mutex_);
        pools_[lane.context().id()].free.push_back(&lane);
        queue_.progress_time = Clock::now();
        queue_.for_each_queued([&](Slot& /*slot*/) { has_waiting = true; });
    }
    if (has_waiting) queue_.work.ring(1);
}

}  // namespace pg_gpu
