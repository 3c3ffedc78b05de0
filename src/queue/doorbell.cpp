#include "src/queue/doorbell.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace pg_gpu {

void Doorbell::ring(int sleepers_to_wake) {
    ++rings_;
    if (sleepers_ != 0) syscall(SYS_futex, &rings_, FUTEX_WAKE, sleepers_to_wake, nullptr, nullptr, 0);
}

bool Doorbell::spin(uint32_t seen, Duration limit) const {
    // Yielding costs little on an idle machine, and on a busy one lets the awaited thread run.
    for (const Instant end = Clock::now() + limit; rings() == seen && Clock::now() < end;) sched_yield();
    return rings() != seen;
}

bool Doorbell::sleep(uint32_t seen, Duration limit) {
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(limit);
    const timespec timeout{seconds.count(), std::chrono::nanoseconds(limit - seconds).count()};
    ++sleepers_;
    syscall(SYS_futex, &rings_, FUTEX_WAIT, seen, &timeout, nullptr, 0);
    --sleepers_;
    return rings() != seen;
}

unsigned available_cores() {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return static_cast<unsigned>(sysconf(_SC_NPROCESSORS_ONLN));
    return CPU_COUNT(&cores);
}

bool can_spare_a_core() {
    static const bool spare = available_cores() >= 8;
    return spare;
}

}  // namespace pg_gpu
