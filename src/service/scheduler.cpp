#include "src/service/scheduler.h"

namespace pg_gpu {
namespace {

constexpr Duration kLongestDelay = std::chrono::milliseconds(50);

// A chunk lets those of shorter statements pass for as long as its own has been served.
Instant due_time(const Slot& slot) { return slot.queued_time.load() + std::min(slot.served.load(), kLongestDelay); }

}  // namespace

void Scheduler::add(Context& context) {
    Pool pool;
    for (uint32_t i = 0; i < context.device().description().channels; ++i) {
        pool.free.push_back(pool.channels.emplace_back(std::make_unique<Channel>(context)).get());
    }
    const std::lock_guard lock(mutex_);
    pools_.at(context.id()) = std::move(pool);
}

bool Scheduler::can_serve(uint32_t device, const Slot& slot) const {
    const Pool& pool = pools_[device];
    if (slot.device != Slot::kAnyDevice && slot.device != static_cast<int32_t>(device)) return false;
    return !pool.channels.empty() &&
           (slot.source != Source::kPagesInPlace || pool.channels.front()->context().shared_buffers() != nullptr);
}

// A resident chunk is short, so the others leave it a channel. A streamed one needs much memory to work in.
bool Scheduler::has_channel(uint32_t device, const Slot& slot) const {
    constexpr uint64_t kStreamingBytes = uint64_t{40} << 20;
    const Pool& pool = pools_[device];
    const uint64_t most_streaming =
        std::max<uint64_t>(queue_.devices[device].own().channel_share() / kStreamingBytes, 2);
    return pool.free.size() > (slot.source == Source::kResident ? 0 : 1) &&
           (!is_streamed(slot.source) || pool.streaming < most_streaming);
}

// A card starts the kernels of urgent chunks first, without end. So none is urgent while another has run for long.
bool Scheduler::is_urgent(uint32_t device, const Slot& slot) const {
    constexpr std::chrono::microseconds kShortStatement(500);
    const Instant long_ago = Clock::now() - kLongestDelay;
    return !is_streamed(slot.source) && slot.served.load() < kShortStatement &&
           std::ranges::none_of(pools_[device].channels, [&](const std::unique_ptr<Channel>& other) {
               return other->turn.start != Instant() && other->turn.start < long_ago;
           });
}

bool Scheduler::card_has_room(const Slot& slot) const {
    for (uint32_t device = 0; device < kMaxDevices; ++device) {
        const DeviceStatus& status = queue_.devices[device];
        if (can_serve(device, slot) && status.kind == DeviceKind::kCuda &&
            status.own().cache_bytes < status.cache_share / 16 * 15)
            return true;
    }
    return false;
}

// Ties go to the devices in turn. Columns stay where they were streamed, and are then far faster on a card.
std::optional<uint32_t> Scheduler::device_for(const Slot& slot, uint64_t queued_pages) const {
    const bool weighs_load = queue_.weighs_load && slot.device == Slot::kAnyDevice;
    const bool needs_card = weighs_load && slot.keeps && card_has_room(slot);
    std::optional<uint32_t> best;
    double least = 0;
    for (uint32_t i = 0; i < kMaxDevices; ++i) {
        const uint32_t device = (turn_ + i) % kMaxDevices;
        if (!can_serve(device, slot) || (needs_card && queue_.devices[device].kind != DeviceKind::kCuda)) continue;
        if (!weighs_load) return device;
        // Waiting for a device that is full holds up the whole queue.
        const double seconds =
            pools_[device].load.seconds_for(has_channel(device, slot) ? slot.pages.load() : queued_pages);
        if (best && seconds >= least) continue;
        best = device;
        least = seconds;
    }
    return best;
}

void Scheduler::add_load(uint32_t device, uint32_t pages) {
    DeviceLoad& load = pools_[device].load;
    load.start(pages);
    ++pools_[device].streaming;
    for (Pool& other : pools_) other.load.pass_over(load.seconds_of(pages));
}

std::optional<Scheduler::Assignment> Scheduler::assign() {
    const std::lock_guard lock(mutex_);
    for (;;) {
        Slot* oldest = nullptr;
        uint32_t chosen = 0;
        uint64_t queued_pages = 0;
        if (queue_.weighs_load) queue_.for_each_queued([&](const Slot& slot) { queued_pages += slot.pages; });
        queue_.for_each_queued([&](Slot& slot) {
            const std::optional<uint32_t> device = device_for(slot, queued_pages);
            if (!device) {
                if (slot.claim()) slot.finish(false);
            } else if (has_channel(*device, slot) && (oldest == nullptr || due_time(slot) < due_time(*oldest))) {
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
        if (is_streamed(oldest->source)) turn_ = chosen + 1;
        Channel* channel = pools_[chosen].free.back();
        pools_[chosen].free.pop_back();
        channel->turn = {oldest->pages, is_urgent(chosen, *oldest), Clock::now()};
        if (channel->turn.streamed_pages > 0) add_load(chosen, channel->turn.streamed_pages);
        return Assignment{oldest, channel};
    }
}

void Scheduler::release(Channel& channel, bool has_run) {
    bool has_waiting = false;
    {
        const std::lock_guard lock(mutex_);
        Pool& pool = pools_[channel.context().id()];
        if (const uint32_t pages = std::exchange(channel.turn, {}).streamed_pages; pages > 0) {
            pool.load.finish(pages, has_run);
            --pool.streaming;
        }
        if (!has_run) pool.refusal_time = Clock::now();
        pool.free.push_back(&channel);
        queue_.progress_time = Clock::now();
        queue_.for_each_queued([&](Slot& /*slot*/) { has_waiting = true; });
    }
    if (has_waiting) queue_.work.ring(1);
}

void Scheduler::trim(uint32_t device) {
    constexpr std::chrono::seconds kPatience(10);
    std::vector<DeviceMemory> unneeded;  // freed after the lock
    const std::lock_guard lock(mutex_);
    Pool& pool = pools_[device];
    const Instant since = std::max(pool.refusal_time, Clock::now() - kPatience);
    for (Channel* channel : pool.free) {
        if (!channel->memory().was_needed_since(since)) unneeded.push_back(channel->memory().surrender());
    }
}

}  // namespace pg_gpu
