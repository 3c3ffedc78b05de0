// Loads the tables of pg_gpu.prewarm in the background, one worker at a time, whenever the service has started
// or the list has changed.
#pragma once

#include "src/admin/background_worker.h"

namespace pg_gpu {

class Prewarmer {
public:
    Prewarmer();

    // Never waits. Call it now and then.
    void tend();

private:
    bool start_worker();

    char* list_ = pstrdup("");
    uint32_t generation_ = 0;
    size_t next_ = 0;  // in the list
    BackgroundWorkerHandle* worker_ = nullptr;
    MemoryContext scratch_;
};

}  // namespace pg_gpu
