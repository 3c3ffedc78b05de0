#include "src/service/log.h"

#include <unistd.h>

#include <climits>

namespace pg_gpu {
namespace {
int log_pipe = STDERR_FILENO;
}

void set_log_pipe(int descriptor) { log_pipe = descriptor; }

void log_line(const std::string& text) {
    // A write of up to PIPE_BUF is not interleaved with another. If it fails, nobody is left to tell.
    const std::string line = text.substr(0, PIPE_BUF - 1) + '\n';
    [[maybe_unused]] const ssize_t written = write(log_pipe, line.data(), line.size());
}

}  // namespace pg_gpu
