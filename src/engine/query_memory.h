// What a query holds of a device. It belongs to the resource owner that was current, and is not in the query's own
// memory, which an abort may free first.
#pragma once

#include "src/queue/segment_handles.h"
#include "src/runtime/admission.h"

extern "C" {
#include "lib/ilist.h"
#include "utils/resowner.h"
}

namespace pg_gpu {

struct QueryMemory {
    struct Block {
        SegmentHandle handle;
        size_t bytes;
        Tier tier;
        uint32_t arena;  // 0 for the query's own, and otherwise the depth of its pass
    };

    dlist_node node;
    ResourceOwner owner;
    Admission admission;
    Vector<Block> blocks;  // the first is the guard of its commands

    static QueryMemory* create();
    void release();
};

// For EXPLAIN.
struct MemoryUsage {
    std::array<size_t, 2> peak_bytes;  // by tier
    uint64_t passes;
};

}  // namespace pg_gpu
