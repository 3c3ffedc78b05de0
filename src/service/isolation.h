// Cuts a freshly forked child loose from PostgreSQL, so that nothing it does, dying included, can harm the server.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

namespace pg_gpu {

// Resets signals, ties the process's life to `parent`, closes every descriptor but the standard ones and
// `log_pipe`, and unmaps the server's shared memory, except for the mapping that holds `queue`. The mapping that
// holds `shared_buffers` stays too, read-only, if it is an ordinary one. Returns whether it stayed.
bool isolate_process(pid_t parent, int log_pipe, const void* queue, std::span<uint8_t> shared_buffers);

}  // namespace pg_gpu
