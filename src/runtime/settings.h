// The pg_gpu.* settings. docs/settings.md describes them.
#pragma once

#include "src/server.h"

namespace pg_gpu {

struct Settings {
    enum Scheduler : uint8_t { kRoundRobin, kLeastLoaded };

    bool enabled;
    bool force;
    bool enable_cache;
    bool enable_query;
    bool enable_aggregate;
    bool enable_top_rows;
    bool enable_join_filter;
    bool read_in_place;
    char* devices;
    int scheduler;
    int loader_threads;
    int poller_threads;
    int chunk_pages;
    int queue_megabytes;
    int memory_megabytes;
    int cache_megabytes;
    int host_memory_megabytes;
    int host_cache_megabytes;
    int role_queries;
    int role_memory_megabytes;
    int role_cache_megabytes;
    int cache_map_megabytes;
    char* cache_exclude;
    char* cache_pin;
    char* prewarm;
    bool auto_fill;
    int device_timeout_ms;
    int plan_lifetime_seconds;
};

extern Settings settings;

void define_settings();

// Of the values of the server's settings and ours.
uint64_t hash_of_all_settings();

}  // namespace pg_gpu
