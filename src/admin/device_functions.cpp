// gpu_info() and the function behind pg_stat_gpu.
#include "src/admin/result_rows.h"
#include "src/admin/shared_state.h"
#include "src/executor/chunk_lease.h"

namespace pg_gpu {
namespace {

void describe_device(ResultRows& rows, int id, const DeviceStatus& device) {
    const auto add = [&](std::string_view name, std::string_view value) { rows.integer(id).text(name).text(value); };
    add("name", device.name.read().data());
    add("kind", name_of(device.kind.load()));
    add("state", name_of(device.state.load()));
    if (!device.is_ready()) return;

    const auto attributes = device.attributes.read();
    for (std::string_view rest = attributes.data();;) {
        const size_t tab = rest.find('\t');
        const size_t end = rest.find('\n', tab);
        if (end == std::string_view::npos) break;
        add({rest.data(), tab}, {rest.data() + tab + 1, end - tab - 1});
        rest.remove_prefix(end + 1);
    }
    add("free memory", psprintf("%zu bytes", static_cast<size_t>(device.free_memory)));
    add("reads in place", device.reads_in_place ? "yes" : "no");
    if (device.copy_bandwidth != 0) {
        add("host-to-device bandwidth", psprintf("%.1f GB/s", static_cast<double>(device.copy_bandwidth) / 1e9));
    }
}

// A chunk that no device has taken yet counts for the first.
int64 queue_depth(int device) {
    return std::count_if(queue().slots.begin(), queue().slots.end(), [&](const Slot& slot) {
        return (slot.is_pending() || slot.state() == Slot::State::kAbandoned) &&
               std::max(slot.device.load(), 0) == device;
    });
}

}  // namespace

SQL_FUNCTION(gpu_info) {
    wait_for_devices();
    const std::span<DeviceStatus> all = devices();
    const int count = static_cast<int>(all.size());
    if (!PG_ARGISNULL(0) && (PG_GETARG_INT32(0) < 0 || PG_GETARG_INT32(0) >= count)) {
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("GPU device %d does not exist", PG_GETARG_INT32(0)),
                errhint("SELECT * FROM gpu_info() lists the devices in use."));
    }
    ResultRows rows(fcinfo);
    for (int id = 0; id < count; ++id) {
        if (PG_ARGISNULL(0) || id == PG_GETARG_INT32(0)) describe_device(rows, id, all[id]);
    }
    return 0;
}

SQL_FUNCTION(pg_stat_get_gpu) {
    // Until the service has listed its devices there is still a row, so that "starting" can be seen.
    const int count = std::max(static_cast<int>(devices().size()), 1);
    ResultRows rows(fcinfo);
    for (int id = 0; id < count; ++id) {
        const DeviceStatus& device = queue().devices[id];
        const int32 pid = queue().service_pid;
        rows.integer(id).text_or_null(device.name.read().data());
        rows.text_or_null(devices().empty() ? nullptr : name_of(device.kind.load())).text(name_of(device.state.load()));
        rows.datum(Int32GetDatum(pid), pid == 0);
        for (const auto& counter : device.counters) rows.integer(static_cast<int64>(counter));
        rows.integer(static_cast<int64>(device.cache_bytes)).integer(static_cast<int64>(device.cache_limit));
        rows.integer(queue_depth(id))
            .integer(static_cast<int64>(leased_bytes()))
            .integer(queue().restarts)
            .text_or_null(device.last_error.read().data());
    }
    return 0;
}

}  // namespace pg_gpu
