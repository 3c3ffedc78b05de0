// What the parts of one running scan have in common.
#pragma once

#include "src/executor/heap_reader.h"
#include "src/executor/qualifier.h"
#include "src/executor/scan_statistics.h"

namespace pg_gpu {

struct ScanContext {
    Qualifier& qualifier;
    HeapReader& reader;
    ScanStatistics& statistics;
    bool may_stop_early;
    bool may_offload;
};

}  // namespace pg_gpu
