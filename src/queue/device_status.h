// What the service tells backends about a device, and the device's counters. It outlives any one service process.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "src/queue/doorbell.h"

namespace pg_gpu {

constexpr uint32_t kMaxDevices = 16;

// Text that one process writes while others read. A reader may see a mix of two versions, but always an end.
template <size_t kCapacity>
class SharedText {
public:
    void assign(std::string_view text) {
        const size_t size = std::min(text.size(), kCapacity - 1);
        for (size_t i = 0; i <= size; ++i) characters_[i].store(i < size ? text[i] : '\0', std::memory_order_relaxed);
    }
    [[nodiscard]] std::array<char, kCapacity> read() const {
        std::array<char, kCapacity> copy{};
        for (size_t i = 0; i + 1 < kCapacity; ++i) {
            if ((copy[i] = characters_[i].load(std::memory_order_relaxed)) == '\0') break;
        }
        return copy;
    }

private:
    std::array<std::atomic<char>, kCapacity> characters_{};
};

enum class DeviceKind : uint8_t { kCpu, kCuda };
enum class DeviceState : uint8_t { kStarting, kReady, kFailed };

// Where memory that a device's kernels address lies. They reach the host's across the bus.
enum class Tier : uint8_t { kDevice, kHost };

inline const char* name_of(DeviceKind kind) { return kind == DeviceKind::kCpu ? "cpu" : "cuda"; }
inline const char* name_of(DeviceState state) {
    return state == DeviceState::kReady ? "ready" : state == DeviceState::kStarting ? "starting" : "failed";
}

// In the order of pg_stat_gpu's columns.
enum Counter : uint8_t {
    kScans,
    kChunks,
    kRowsScanned,
    kRowsRechecked,
    kPagesStreamed,
    kPagesInPlace,
    kPagesResident,
    kFallbacks,
    kBytesIn,
    kBytesOut,
    kKernelNanoseconds,
    kQueries,
    kQueryFallbacks,
    kCounterCount
};

// Leaves out the name of a driver call, since any call may be the first to meet a card's fault.
inline std::string_view cause_of(std::string_view error) {
    const size_t start = error.find("CUDA_ERROR_");
    return start == std::string_view::npos ? error : error.substr(start);
}

struct TierStatus {
    std::atomic<uint64_t> channel_bytes;  // that chunks work in
    std::atomic<uint64_t> cache_bytes;
    std::atomic<uint64_t> query_bytes;    // that whole queries hold, or held a moment ago
    std::atomic<uint64_t> running_bytes;  // the part of that which is in use
    std::atomic<uint64_t> cache_limit;
    std::atomic<uint64_t> limit;  // of the first three together

    [[nodiscard]] uint64_t bytes() const { return channel_bytes + cache_bytes + query_bytes; }
    // The cache and the queries leave this much to the channels.
    [[nodiscard]] uint64_t channel_share() const { return std::min<uint64_t>(limit / 8, uint64_t{512} << 20); }
    [[nodiscard]] uint64_t usable() const { return limit - channel_share(); }
};

struct DeviceStatus {
    std::atomic<DeviceState> state;
    std::atomic<DeviceKind> kind;
    std::atomic<bool> reads_in_place;
    std::atomic<uint32_t> channels;  // how many chunks it works on at once
    std::atomic<uint64_t> free_memory;
    // Measured when it is opened; 0 if it shares the host's memory.
    std::atomic<double> copy_bandwidth;  // host to device, bytes a second
    std::atomic<double> memory_bandwidth;
    std::atomic<double> launch_seconds;
    std::atomic<uint32_t> double_slowdown;  // against a card whose doubles take twice as long as its floats
    std::array<TierStatus, 2> tiers;
    // The part of the device's own cache limit that the cache may fill while queries need the rest.
    std::atomic<uint64_t> cache_share;
    std::atomic<uint32_t> pooled_workers;  // as in DeviceDescription
    std::atomic<uint32_t> failures;        // in a row
    std::atomic<Instant> retry_time;
    std::atomic<Instant> opening_time;  // since when the service has been opening it, or zero
    SharedText<128> name;
    SharedText<4096> attributes;  // a line for each: its name, a tab, its value
    SharedText<256> last_error;
    std::array<std::atomic<uint64_t>, kCounterCount> counters;

    [[nodiscard]] bool is_ready() const { return state == DeviceState::kReady; }
    [[nodiscard]] TierStatus& tier(Tier which) { return tiers[static_cast<size_t>(which)]; }
    [[nodiscard]] const TierStatus& tier(Tier which) const { return tiers[static_cast<size_t>(which)]; }
    [[nodiscard]] const TierStatus& own() const { return tier(Tier::kDevice); }
    [[nodiscard]] const TierStatus& host() const { return tier(Tier::kHost); }
    // In both tiers.
    [[nodiscard]] uint64_t cache_capacity() const { return cache_share + host().cache_limit; }
    void count(Counter counter, uint64_t amount = 1) { counters[counter].fetch_add(amount, std::memory_order_relaxed); }

    // Sets when to try it again. Returns whether the error is news, and so worth logging.
    bool fail(std::string_view error) {
        const uint32_t earlier = failures++;
        const auto previous = last_error.read();
        const bool is_news =
            earlier == 0 || previous[0] == '\0' || !cause_of(error).starts_with(cause_of(previous.data()));
        last_error.assign(error);
        retry_time = Clock::now() + std::chrono::milliseconds(250) * (1 << std::min(earlier, 10U));
        state = DeviceState::kFailed;
        return is_news;
    }

    void pardon() {
        failures = 0;
        retry_time = Instant();
    }

    // For when its number comes to mean another device.
    void forget() {
        state = DeviceState::kStarting;
        pardon();
        name.assign("");
        cache_share = 0;
        for (TierStatus& one : tiers) one.cache_limit = 0;
        reset_statistics();
    }

    // A failed device keeps its error, which is its state's only explanation.
    void reset_statistics() {
        if (state != DeviceState::kFailed) last_error.assign("");
        for (auto& counter : counters) counter = 0;
    }
};

}  // namespace pg_gpu
