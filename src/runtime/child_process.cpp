#include "src/runtime/child_process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" {
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "utils/ps_status.h"
}

namespace pg_gpu {

std::optional<int> ChildProcess::fork_with_pipe(const char* title) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) ereport(ERROR, errmsg("pg_gpu: could not create a pipe: %m"));
    fflush(nullptr);
    BackgroundWorkerBlockSignals();
    const pid_t pid = fork();
    if (pid == 0) {
        on_exit_reset();
        init_ps_display(title);
        return ends[1];
    }
    if (pid < 0) ereport(ERROR, errmsg("pg_gpu: could not start the %s: %m", title));
    pid_ = pid;
    BackgroundWorkerUnblockSignals();
    close(ends[1]);
    log_pipe_ = ends[0];
    fcntl(log_pipe_, F_SETFL, O_NONBLOCK);
    initStringInfo(&line_);
    return std::nullopt;
}

bool ChildProcess::relay_log() {
    std::array<char, 1024> block;
    ssize_t size = 0;
    while ((size = read(log_pipe_, block.data(), block.size())) > 0) {
        for (const char character : std::span(block.data(), size)) {
            if (character != '\n') {
                appendStringInfoChar(&line_, character);
                continue;
            }
            ereport(LOG, errmsg_internal("pg_gpu: %s", line_.data));
            resetStringInfo(&line_);
        }
    }
    return size < 0 && (errno == EAGAIN || errno == EINTR);
}

int ChildProcess::kill_and_reap() {
    int status = 0;
    const pid_t pid = pid_;
    if (pid == 0) return status;
    kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
}

int ChildProcess::stop() {
    const int status = kill_and_reap();
    if (log_pipe_ == PGINVALID_SOCKET) return status;
    relay_log();
    pfree(line_.data);
    close(std::exchange(log_pipe_, PGINVALID_SOCKET));
    return status;
}

}  // namespace pg_gpu
