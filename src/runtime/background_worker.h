// Describing a background worker of this library.
#pragma once

#include "src/server.h"

extern "C" {
#include "postmaster/bgworker.h"
}

// Declares a background worker's main function.
#define WORKER_MAIN(name) extern "C" __attribute__((visibility("default"))) void name([[maybe_unused]] Datum argument)

namespace pg_gpu {

inline BackgroundWorker describe_worker(const char* name, const char* function, BgWorkerStartTime start) {
    BackgroundWorker worker{};
    strlcpy(worker.bgw_name, name, sizeof(worker.bgw_name));
    strlcpy(worker.bgw_type, name, sizeof(worker.bgw_type));
    strlcpy(worker.bgw_library_name, "pg_gpu", sizeof(worker.bgw_library_name));
    strlcpy(worker.bgw_function_name, function, sizeof(worker.bgw_function_name));
    worker.bgw_flags = BGWORKER_SHMEM_ACCESS;
    worker.bgw_start_time = start;
    worker.bgw_restart_time = 1;
    return worker;
}

}  // namespace pg_gpu
