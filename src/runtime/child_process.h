// A process that the supervisor forks, with a pipe that brings its lines to the server's log.
#pragma once

#include "src/server.h"

extern "C" {
#include "lib/stringinfo.h"
}

namespace pg_gpu {

class ChildProcess {
public:
    // `main(log_pipe)` runs in the child, and never returns.
    template <class Main>
    void start(const char* title, Main main) {
        if (const std::optional<int> log_pipe = fork_with_pipe(title)) main(*log_pipe);
    }

    [[nodiscard]] pid_t pid() const { return pid_; }  // 0 if it is not running
    [[nodiscard]] int log_pipe() const { return log_pipe_; }

    // Returns false once the child has closed its end, as it does by dying.
    bool relay_log();

    // Returns the wait status. Safe in a signal handler.
    int kill_and_reap();

    // The same, but it also relays the last lines and closes the pipe.
    int stop();

private:
    // Returns the pipe's end in the child, and nothing in the parent.
    std::optional<int> fork_with_pipe(const char* title);

    volatile sig_atomic_t pid_ = 0;
    int log_pipe_ = PGINVALID_SOCKET;
    StringInfoData line_{};
};

}  // namespace pg_gpu
