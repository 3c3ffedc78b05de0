#include "src/service/isolation.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>
#include <vector>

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

struct Mapping {
    uintptr_t start;
    uintptr_t end;
    std::string description;

    [[nodiscard]] bool holds(const void* pointer) const {
        return start <= reinterpret_cast<uintptr_t>(pointer) && reinterpret_cast<uintptr_t>(pointer) < end;
    }
    [[nodiscard]] bool mentions(const char* text) const { return description.find(text) != std::string::npos; }
};

std::vector<Mapping> shared_mappings() {
    std::vector<Mapping> mappings;
    std::ifstream file("/proc/self/maps");
    check(file ? 0 : -1, "/proc/self/maps");
    for (std::string line; std::getline(file, line);) {
        std::istringstream fields(line);
        Mapping mapping{0, 0, line};
        char dash = 0;
        std::string permissions;
        fields >> std::hex >> mapping.start >> dash >> mapping.end >> permissions;
        if (permissions.ends_with('s')) mappings.push_back(mapping);
    }
    return mappings;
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
        const bool is_ordinary = mapping.mentions("/dev/zero");  // neither huge pages nor System V
        if (mapping.holds(shared_buffers.data()) && is_ordinary) {
            check(mprotect(start, size, PROT_READ), "mprotect");
            buffers_mapped = true;
        } else if (mapping.holds(shared_buffers.data()) || is_ordinary || mapping.mentions("/SYSV") ||
                   mapping.mentions("/PostgreSQL.") || mapping.mentions("/pg_dynshmem/") ||
                   mapping.mentions("io_uring")) {
            // While anyone has the System V interlock segment attached, the server refuses to start again.
            check(munmap(start, size), "munmap");
        }
    }
    return buffers_mapped;
}

}  // namespace pg_gpu
