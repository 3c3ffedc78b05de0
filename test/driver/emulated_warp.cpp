#include "test/driver/emulated_warp.h"

#include <ucontext.h>

#include <array>
#include <vector>

#include "kernels/base/warp.h"

namespace pg_gpu::warp {
namespace {

constexpr size_t kStackBytes = size_t{128} << 10;
constexpr uint32_t kEmulatedLanes = 32;

struct Warp {
    std::array<ucontext_t, kEmulatedLanes> lanes{};
    ucontext_t scheduler{};
    std::vector<uint8_t> stacks = std::vector<uint8_t>(kEmulatedLanes * kStackBytes);
    // Two rounds, since a lane gives its next value before the others have read the last.
    std::array<std::array<uint64_t, kEmulatedLanes>, 2> values{};
    uint32_t round = 0;
    uint32_t lane = 0;
    uint32_t finished = 0;
    const std::function<void()>* body = nullptr;
};

Warp& this_warp() {
    thread_local Warp warp;
    return warp;
}

void run_lane() {
    (*this_warp().body)();
    ++this_warp().finished;
}

void prepare_lane(Warp& warp, size_t index) {
    ucontext_t& context = warp.lanes[index];
    getcontext(&context);
    context.uc_stack = {&warp.stacks[index * kStackBytes], 0, kStackBytes};
    context.uc_link = &warp.scheduler;
    makecontext(&context, run_lane, 0);
}

}  // namespace

uint32_t emulated_lane() { return this_warp().lane; }

const uint64_t* emulated_exchange(uint64_t value) {
    Warp& warp = this_warp();
    auto& values = warp.values[warp.round % 2];
    values[warp.lane] = value;
    swapcontext(&warp.lanes[warp.lane], &warp.scheduler);
    return values.data();
}

bool run_emulated(const std::function<void()>& body) {
    Warp& warp = this_warp();
    warp.body = &body;
    warp.finished = 0;
    for (size_t index = 0; index < kEmulatedLanes; ++index) prepare_lane(warp, index);
    for (; warp.finished == 0; ++warp.round) {
        // Both orders in turn, so that code which leans on one is likely to be caught.
        for (uint32_t i = 0; i < kEmulatedLanes; ++i) {
            warp.lane = warp.round % 2 == 0 ? i : kEmulatedLanes - 1 - i;
            swapcontext(&warp.scheduler, &warp.lanes[warp.lane]);
        }
    }
    return warp.finished == kEmulatedLanes;
}

}  // namespace pg_gpu::warp
