// The pg_gpu.* settings. docs/settings.md describes them.
#pragma once

#include "src/server.h"

namespace pg_gpu {

struct Settings {
    bool enabled;
    bool force;
    bool enable_cache;
    bool read_in_place;
    char* devices;
    int loader_threads;
    int poller_threads;
    int chunk_pages;
    int queue_megabytes;
    int cache_megabytes;
    int device_timeout_ms;
};

extern Settings settings;

void define_settings();

}  // namespace pg_gpu
