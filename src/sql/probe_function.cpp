// gpu_probe(). Each measurement is a request of its own in the queue, so a probe can be cancelled and starves no scan.
#include "src/runtime/chunk_lease.h"
#include "src/sql/device_functions.h"
#include "src/sql/result_rows.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kKilobyte = 1 << 10;
constexpr uint32_t kMegabyte = 1 << 20;
constexpr std::array kCopySizes = {8 * kKilobyte, 256 * kKilobyte, kMegabyte, 8 * kMegabyte, 32 * kMegabyte};
constexpr std::array kWorkingSets = {16 * kKilobyte, 256 * kKilobyte, 4 * kMegabyte, 32 * kMegabyte, 256 * kMegabyte};
constexpr std::array kMeasures = {"host-to-device bandwidth", "device-to-host bandwidth", "memory bandwidth",
                                  "launch latency",           "device memory latency",    "host memory latency",
                                  "peer memory latency"};

class Prober final : LeaseHolder {
public:
    explicit Prober(ResultRows& rows) : rows_(rows) {}

    void measure_all(uint32_t device) {
        for (const Probe::Kind kind : {Probe::kCopyIn, Probe::kCopyOut}) measure_each(device, kind, kCopySizes);
        measure(device, {Probe::kMemory, kWorkingSets.back(), 0});
        measure(device, {Probe::kLaunch, 0, 0});
        for (const Probe::Kind kind : {Probe::kChaseDevice, Probe::kChaseHost})
            measure_each(device, kind, kWorkingSets);
        const auto is_card = [](uint32_t id) {
            return devices()[id].is_ready() && devices()[id].kind == DeviceKind::kCuda;
        };
        for (uint32_t peer = 0; peer < devices().size(); ++peer) {
            if (peer != device && is_card(device) && is_card(peer))
                measure_each(device, Probe::kChasePeer, kWorkingSets, peer);
        }
    }

private:
    void settle() override {}

    void measure_each(uint32_t device, Probe::Kind kind, std::span<const uint32_t> sizes, uint32_t peer = 0) {
        for (const uint32_t bytes : sizes) {
            const Probe probe{kind, bytes, peer};
            if (!probe.uses_host_memory() || bytes <= max_lease_bytes()) measure(device, probe);
        }
    }

    void measure(uint32_t device, const Probe& probe) {
        CHECK_FOR_INTERRUPTS();
        const std::optional<double> result = run(device, probe);
        const double scale = probe.is_bandwidth() ? 1e-9 : 1e9;
        rows_.integer(device).text(kMeasures.at(probe.kind));
        rows_.datum(Int32GetDatum(static_cast<int32>(probe.peer)), probe.kind != Probe::kChasePeer);
        rows_.datum(Int64GetDatum(probe.bytes), probe.bytes == 0);
        rows_.datum(Float8GetDatum(std::round(result.value_or(0) * scale * 1000) / 1000), !result);
        rows_.text(probe.is_bandwidth() ? "GB/s" : "ns");
    }

    std::optional<double> run(uint32_t device, const Probe& probe) {
        ChunkLease lease;
        if (!lease.acquire(probe.uses_host_memory() ? probe.bytes : 1, 0, *this)) return std::nullopt;
        lease.slot().request.source = Request::Source::kProbe;
        lease.slot().request.probe = probe;
        lease.submit(static_cast<int32_t>(device));
        const std::optional<double> result =
            lease.wait() ? std::optional(probe.result(lease.slot().report.timings.kernel)) : std::nullopt;
        lease.release();
        return result;
    }

    ResultRows& rows_;
};

}  // namespace

SQL_FUNCTION(gpu_probe) {
    const DeviceRange chosen = chosen_devices(fcinfo);
    ResultRows rows(fcinfo, 6);
    Prober prober(rows);
    for (uint32_t id = chosen.first; id < chosen.end; ++id) {
        const DeviceStatus& device = queue().devices[id];
        if (device.is_ready()) {
            prober.measure_all(id);
        } else {
            ereport(PG_ARGISNULL(0) ? WARNING : ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("GPU device %u is not ready", id),
                    errhint("pg_stat_gpu shows its state and its last error."));
        }
    }
    return 0;
}

}  // namespace pg_gpu
