#include "test/driver/faults.h"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <string>

namespace stand_in {
namespace {

std::array<std::atomic<CUresult>, 64> broken_cards;

// Those after which, says cuda.h, all further work fails in the same way and the process has to start again.
bool is_lasting(CUresult error) {
    return error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_LAUNCH_TIMEOUT ||
           (error >= CUDA_ERROR_HARDWARE_STACK_ERROR && error <= CUDA_ERROR_LAUNCH_FAILED);
}

CUresult act(const std::string& action) {
    const rlimit no_core{};
    if (action == "kill") raise(SIGKILL);
    if (action == "crash" && setrlimit(RLIMIT_CORE, &no_core) == 0) raise(SIGSEGV);
    if (action == "stop") raise(SIGSTOP);
    if (action == "dawdle") usleep(100000);
    if (action == "hang") {
        for (;;) pause();
    }
    return static_cast<CUresult>(strtol(action.c_str(), nullptr, 10));
}

}  // namespace

void break_card(int card, CUresult error) { broken_cards.at(card) = error; }

CUresult fault_of(const char* call, int card) {
    if (const CUresult error = broken_cards.at(card)) return error;
    static const char* const path = getenv("STAND_IN_CUDA_FAULT");
    if (path == nullptr || access(path, F_OK) != 0) return CUDA_SUCCESS;
    std::string chosen_call;
    std::string action;
    int chosen_card = 0;
    std::string times;
    if (!(std::ifstream(path) >> chosen_call >> action >> chosen_card >> times) || chosen_call != call ||
        (chosen_card >= 0 && chosen_card != card) || (times == "once" && unlink(path) != 0)) {
        return CUDA_SUCCESS;
    }
    const CUresult error = act(action);
    if (is_lasting(error)) break_card(card, error);
    return error;
}

}  // namespace stand_in
