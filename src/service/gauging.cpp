#include "src/service/gauging.h"

#include <bit>
#include <thread>

namespace pg_gpu {

void issue_gauge(Stream& stream, const Gauge& gauge, uint8_t* memory, uint8_t* host) {
    const auto launch = [&](GaugeTask::Action action, uint32_t workers) {
        stream.launch({GaugeTask{memory, gauge.bytes, action}, workers});
    };
    const uint32_t all_workers = gauge.bytes / kPageBytes;
    const auto operate = [&] {
        switch (gauge.kind) {
        case Gauge::kCopyIn: return stream.copy_in(memory, host, gauge.bytes);
        case Gauge::kCopyOut: return stream.copy_out(host, memory, gauge.bytes);
        case Gauge::kMemory: return launch(GaugeTask::kSweep, all_workers);
        case Gauge::kLaunch: return launch(GaugeTask::kNothing, 1);
        default: return launch(GaugeTask::kChase, 1);
        }
    };
    stream.mark(Stream::kStart);
    if (gauge.is_bandwidth()) stream.clear(memory, gauge.bytes);
    if (gauge.kind >= Gauge::kChaseDevice) launch(GaugeTask::kLink, all_workers);
    operate();
    stream.mark(Stream::kCopiedIn);
    for (uint32_t i = 0; i < gauge.repeats(); ++i) operate();
    stream.mark(Stream::kComputed);
}

void gauge_briefly(Device& device, std::span<uint8_t> host, DeviceStatus& status) {
    // More than a card's own cache holds, if it has that much to spare.
    const auto bytes = static_cast<uint32_t>(
        std::bit_floor(std::clamp(device.free_memory() / 64, size_t{1} << 20, size_t{256} << 20)));
    const DeviceMemory memory = device.allocate(bytes, Tier::kDevice);
    const std::unique_ptr<Stream> stream = device.create_stream();
    const auto measure = [&](const Gauge& gauge) {
        Doorbell unused;
        Duration fastest = Duration::max();
        for (int attempt = 0; attempt < 2; ++attempt) {
            issue_gauge(*stream, gauge, memory.get(), host.data());
            stream->end(unused);
            while (!stream->has_ended()) std::this_thread::sleep_for(std::chrono::microseconds(100));
            fastest = std::min(fastest, stream->between(Stream::kCopiedIn, Stream::kComputed));
        }
        return gauge.result(fastest);
    };
    const auto copied = static_cast<uint32_t>(std::bit_floor(std::min({size_t{bytes}, host.size(), size_t{32} << 20})));
    status.copy_bandwidth = measure({Gauge::kCopyIn, copied, 0});
    status.memory_bandwidth = measure({Gauge::kMemory, bytes, 0});
    status.launch_seconds = measure({Gauge::kLaunch, 0, 0});
}

}  // namespace pg_gpu
