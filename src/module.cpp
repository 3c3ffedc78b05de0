// The library's entry point.
#include "src/cache/directory.h"
#include "src/cache/follower.h"
#include "src/compiler/kinds/extensions.h"
#include "src/executor/query_node.h"
#include "src/executor/scan_node.h"
#include "src/feed/background_fill.h"
#include "src/feed/prewarm.h"
#include "src/planner/scan_path.h"
#include "src/runtime/chunk_lease.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"
#include "src/runtime/supervisor.h"

#pragma GCC visibility push(default)
extern "C" {
PG_MODULE_MAGIC;

void _PG_init() {
    // Loaded any other way, the library does nothing, and its functions say why.
    if (!process_shared_preload_libraries_in_progress) return;
    pg_gpu::define_settings();
    pg_gpu::request_shared_state(pg_gpu::Directory::create);
    pg_gpu::register_supervisor();
    pg_gpu::register_follower([] {
        pg_gpu::tend_prewarming();
        pg_gpu::tend_background_fills();
    });
    pg_gpu::register_query_node();
    pg_gpu::install_lease_hooks();
    pg_gpu::register_scan_node();
    pg_gpu::install_planner_hooks();
    pg_gpu::watch_extensions();
}
}
#pragma GCC visibility pop
