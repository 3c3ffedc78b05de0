#include "src/service/isolation.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <system_error>
#include <thread>
#include <vector>

#include "src/device/mappings.h"

namespace pg_gpu {
namespace {

void check(int result, const char* call) {
    if (result != 0) throw std::system_error(errno, std::generic_category(), call);
}

void reset_signals() {
    for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
    // The postmaster sends some of these to the supervisor's whole process group, and the supervisor acts on them.
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGUSR1, SIGUSR2}) signal(number, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    check(sigprocmask(SIG_SETMASK, &none, nullptr), "sigprocmask");
}

void close_descriptors(int kept) {
    std::vector<int> descriptors;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
        descriptors.push_back(std::stoi(entry.path().filename()));
    }
    for (const int descriptor : descriptors) {
        if (descriptor > STDERR_FILENO && descriptor != kept) close(descriptor);
    }
}

// A postmaster that adopts an orphan restarts every session if that dies of a signal, so the parent's death only wakes
// the process, should it be stopped. It then exits by itself.
void exit_with_reader(int pipe) {
    check(prctl(PR_SET_PDEATHSIG, SIGCONT), "prctl");
    std::thread([pipe] {
        pollfd end{pipe, 0, 0};
        while (poll(&end, 1, -1) <= 0) {
        }
        _exit(0);
    }).detach();
}

}  // namespace

bool isolate_process(int log_pipe, const void* queue, std::span<uint8_t> shared_buffers) {
    reset_signals();
    close_descriptors(log_pipe);
    exit_with_reader(log_pipe);

    bool buffers_mapped = false;
    for (const Mapping& mapping : shared_mappings()) {
        if (mapping.holds(queue)) continue;
        void* start = reinterpret_cast<void*>(mapping.start);
        const size_t size = mapping.end - mapping.start;
        if (mapping.holds(shared_buffers.data()) && mapping.is_anonymous()) {
            check(mprotect(start, size, PROT_READ), "mprotect");
            buffers_mapped = true;
        } else if (mapping.holds(shared_buffers.data()) || mapping.is_anonymous() || mapping.mentions("/SYSV") ||
                   mapping.mentions("/PostgreSQL.") || mapping.mentions("/pg_dynshmem/") ||
                   mapping.mentions("io_uring")) {
            // While anyone has the System V interlock segment attached, the server refuses to start again.
            check(munmap(start, size), "munmap");
        }
    }
    return buffers_mapped;
}

}  // namespace pg_gpu
