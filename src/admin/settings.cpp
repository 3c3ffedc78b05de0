#include "src/admin/settings.h"

#include "src/device/device_list.h"

extern "C" {
#include "utils/guc.h"
}

namespace pg_gpu {

Settings settings;

namespace {

struct Limits {
    int initial;
    int minimum;
    int maximum;
};

void define_switch(const char* name, const char* description, bool* value, bool initial) {
    DefineCustomBoolVariable(name, description, nullptr, value, initial, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr,
                             nullptr);
}

void define_number(const char* name, const char* description, int* value, Limits limits, GucContext scope,
                   int unit = 0) {
    DefineCustomIntVariable(name, description, nullptr, value, limits.initial, limits.minimum, limits.maximum, scope,
                            unit, nullptr, nullptr, nullptr);
}

bool check_devices(char** value, void** /*extra*/, GucSource /*source*/) {
    const DeviceList list = DeviceList::parse(*value);
    if (list.problem != nullptr) GUC_check_errdetail("%s", list.problem);
    return list.problem == nullptr;
}

}  // namespace

void define_settings() {
    define_switch("pg_gpu.enabled", "Lets the planner run WHERE clauses on a device.", &settings.enabled, true);
    define_switch("pg_gpu.force", "Offloads whatever can be offloaded, at any cost.", &settings.force, false);
    define_switch("pg_gpu.enable_cache", "Lets scans use and fill the devices' column cache.", &settings.enable_cache,
                  true);
    define_switch("pg_gpu.read_in_place", "Lets devices read pinned shared buffers instead of copies.",
                  &settings.read_in_place, true);
    DefineCustomStringVariable("pg_gpu.devices", "The devices to use: auto, or a list of GPU numbers, UUIDs and cpu.",
                               nullptr, &settings.devices, "auto", PGC_SIGHUP, GUC_LIST_INPUT, check_devices, nullptr,
                               nullptr);
    define_number("pg_gpu.loader_threads", "Threads that start chunks on the devices.", &settings.loader_threads,
                  {2, 1, 32}, PGC_SIGHUP);
    define_number("pg_gpu.poller_threads", "Threads that wait for the devices and wake backends.",
                  &settings.poller_threads, {1, 1, 32}, PGC_SIGHUP);
    define_number("pg_gpu.chunk_size", "The most heap that goes to a device at once.", &settings.chunk_pages,
                  {1024, 1, 4096}, PGC_USERSET, GUC_UNIT_BLOCKS);
    define_number("pg_gpu.queue_size", "Shared memory for the chunks of all sessions.", &settings.queue_megabytes,
                  {256, 16, 65536}, PGC_POSTMASTER, GUC_UNIT_MB);
    define_number("pg_gpu.cache_size", "Memory for cached columns on each device: 0 for none, -1 to choose.",
                  &settings.cache_megabytes, {-1, -1, INT_MAX}, PGC_SIGHUP, GUC_UNIT_MB);
    define_number("pg_gpu.device_timeout", "How long the service may hold a chunk before it is restarted.",
                  &settings.device_timeout_ms, {10000, 100, 3600000}, PGC_SIGHUP, GUC_UNIT_MS);
    MarkGUCPrefixReserved("pg_gpu");
}

}  // namespace pg_gpu
