// Cuts a freshly forked child loose from PostgreSQL, so that nothing it does, dying included, can harm the server.
#pragma once

#include <cstdint>
#include <span>

namespace pg_gpu {

// Resets signals, closes every descriptor but the standard ones and `log_pipe`, ties the process's life to that of
// the pipe's reader, and unmaps the server's shared memory, except for the mapping that holds `queue`. The mapping that
// holds `shared_buffers` stays too, read-only, unless it is System V memory. Returns whether it stayed.
bool isolate_process(int log_pipe, const void* queue, std::span<uint8_t> shared_buffers);

}  // namespace pg_gpu
