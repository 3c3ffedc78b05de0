#include "src/runtime/scout.h"

#include <sys/wait.h>

#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"
#include "src/service/service.h"

namespace pg_gpu {

bool Scout::has_found_cards(Duration limit) {
    if (process_.pid() == 0) {
        if (!queue().lacks_cards || Clock::now() < time_ + pause_) return false;
        time_ = Clock::now();
        process_.start("pg_gpu scout", [](int log_pipe) { run_scout(log_pipe, settings.devices, queue()); });
    }
    if (process_.relay_log() && Clock::now() < time_ + limit) return false;
    const int status = process_.stop();
    time_ = Clock::now();
    pause_ = std::min<Duration>(2 * pause_, kLongestPause);
    return WIFEXITED(status) && WEXITSTATUS(status) == kFoundCardsExit;
}

void Scout::reset() {
    process_.stop();
    time_ = Clock::now();
    pause_ = kShortestPause;
}

}  // namespace pg_gpu
