#include "src/service/probing.h"

#include <bit>
#include <thread>

namespace pg_gpu {

void issue_probe(Stream& stream, const Probe& probe, uint8_t* memory, uint8_t* host) {
    const auto launch = [&](ProbeTask::Step step, uint32_t workers) {
        Job job{};
        job.probe = {memory, probe.bytes, step};
        stream.launch(Kernel::kProbe, job, workers);
    };
    const uint32_t all_workers = probe.bytes / kPageBytes;
    const auto operate = [&] {
        switch (probe.kind) {
        case Probe::kCopyIn: return stream.copy_in(memory, host, probe.bytes);
        case Probe::kCopyOut: return stream.copy_out(host, memory, probe.bytes);
        case Probe::kMemory: return launch(ProbeTask::kSweep, all_workers);
        case Probe::kLaunch: return launch(ProbeTask::kNothing, 1);
        default: return launch(ProbeTask::kChase, 1);
        }
    };
    stream.mark(Stream::kStart);
    if (probe.is_bandwidth()) stream.clear(memory, probe.bytes);
    if (probe.kind >= Probe::kChaseDevice) launch(ProbeTask::kLink, all_workers);
    operate();
    stream.mark(Stream::kCopiedIn);
    for (uint32_t i = 0; i < probe.repeats(); ++i) operate();
    stream.mark(Stream::kComputed);
}

void probe_briefly(Device& device, std::span<uint8_t> host, DeviceStatus& status) {
    // More than a card's own cache holds, if it has that much to spare.
    const auto bytes = static_cast<uint32_t>(
        std::bit_floor(std::clamp(device.free_memory() / 64, size_t{1} << 20, size_t{256} << 20)));
    const DeviceMemory memory = device.allocate(bytes);
    const std::unique_ptr<Stream> stream = device.create_stream();
    const auto measure = [&](const Probe& probe) {
        Doorbell unused;
        Duration fastest = Duration::max();
        for (int attempt = 0; attempt < 2; ++attempt) {
            issue_probe(*stream, probe, memory.get(), host.data());
            stream->end(unused);
            while (!stream->has_ended()) std::this_thread::sleep_for(std::chrono::microseconds(100));
            fastest = std::min(fastest, stream->between(Stream::kCopiedIn, Stream::kComputed));
        }
        return probe.result(fastest);
    };
    const auto copied = static_cast<uint32_t>(std::bit_floor(std::min({size_t{bytes}, host.size(), size_t{32} << 20})));
    status.copy_bandwidth = measure({Probe::kCopyIn, copied, 0});
    status.memory_bandwidth = measure({Probe::kMemory, bytes, 0});
    status.launch_seconds = measure({Probe::kLaunch, 0, 0});
}

}  // namespace pg_gpu
