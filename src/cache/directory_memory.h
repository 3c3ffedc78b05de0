// The directory's memory: a mapping that the postmaster makes, managed by PostgreSQL's shared allocator. It never
// grows, so addresses in it are the same everywhere and running out is no error. Untouched pages cost nothing.
#pragma once

#include "src/server.h"

namespace pg_gpu::directory_memory {

// In the postmaster. Returns the first `header_bytes`, which the allocator leaves alone.
void* create(size_t header_bytes);

// Zeroed. Null if there is no room.
void* allocate(size_t bytes);
void release(void* memory);

// An allocation's address in 32 bits.
uint32_t compress(const void* memory);
void* expand(uint32_t compressed);

}  // namespace pg_gpu::directory_memory
