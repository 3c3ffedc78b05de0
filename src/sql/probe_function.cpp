// gpu_probe(). Each measurement is a request of its own in the queue, so the function can be cancelled and starves no
// scan.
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

class Measurer final : LeaseHolder {
public:
    explicit Measurer(ResultRows& rows) : rows_(rows) {}

    void measure_all(uint32_t device) {
        for (const Gauge::Kind kind : {Gauge::kCopyIn, Gauge::kCopyOut}) measure_each(device, kind, kCopySizes);
        measure(device, {Gauge::kMemory, kWorkingSets.back(), 0});
        measure(device, {Gauge::kLaunch, 0, 0});
        for (const Gauge::Kind kind : {Gauge::kChaseDevice, Gauge::kChaseHost})
            measure_each(device, kind, kWorkingSets);
        const auto is_card = [](uint32_t id) {
            return devices()[id].is_ready() && devices()[id].kind == DeviceKind::kCuda;
        };
        for (uint32_t peer = 0; peer < devices().size(); ++peer) {
            if (peer != device && is_card(device) && is_card(peer))
                measure_each(device, Gauge::kChasePeer, kWorkingSets, peer);
        }
    }

private:
    void settle() override {}

    void measure_each(uint32_t device, Gauge::Kind kind, std::span<const uint32_t> sizes, uint32_t peer = 0) {
        for (const uint32_t bytes : sizes) {
            const Gauge gauge{kind, bytes, peer};
            if (!gauge.uses_host_memory() || bytes <= max_lease_bytes()) measure(device, gauge);
        }
    }

    void measure(uint32_t device, const Gauge& gauge) {
        CHECK_FOR_INTERRUPTS();
        const std::optional<double> result = run(device, gauge);
        const double scale = gauge.is_bandwidth() ? 1e-9 : 1e9;
        rows_.integer(device).text(kMeasures.at(gauge.kind));
        rows_.datum(Int32GetDatum(static_cast<int32>(gauge.peer)), gauge.kind != Gauge::kChasePeer);
        rows_.datum(Int64GetDatum(gauge.bytes), gauge.bytes == 0);
        rows_.datum(Float8GetDatum(std::round(result.value_or(0) * scale * 1000) / 1000), !result);
        rows_.text(gauge.is_bandwidth() ? "GB/s" : "ns");
    }

    std::optional<double> run(uint32_t device, const Gauge& gauge) {
        ChunkLease lease;
        if (!lease.acquire(gauge.uses_host_memory() ? gauge.bytes : 1, 0, *this)) return std::nullopt;
        lease.slot().request = gauge;
        lease.submit(static_cast<int32_t>(device));
        const std::optional<double> result =
            lease.wait() ? std::optional(gauge.result(lease.slot().report.timings.kernel)) : std::nullopt;
        lease.release();
        return result;
    }

    ResultRows& rows_;
};

}  // namespace

SQL_FUNCTION(gpu_probe) {
    const DeviceRange chosen = chosen_devices(fcinfo);
    ResultRows rows(fcinfo, 6);
    Measurer measurer(rows);
    for (uint32_t id = chosen.first; id < chosen.end; ++id) {
        const DeviceStatus& device = queue().devices[id];
        if (device.is_ready()) {
            measurer.measure_all(id);
        } else {
            ereport(PG_ARGISNULL(0) ? WARNING : ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("GPU device %u is not ready", id),
                    errhint("pg_stat_gpu shows its state and its last error."));
        }
    }
    return 0;
}

}  // namespace pg_gpu
