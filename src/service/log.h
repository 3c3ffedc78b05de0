// The service's way to the server log: lines down a pipe, which the supervisor reads.
#pragma once

#include <string>

namespace pg_gpu {

void set_log_pipe(int descriptor);

// Safe from any thread.
void log_line(const std::string& text);

}  // namespace pg_gpu
