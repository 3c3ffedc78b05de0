// The unit that runs a kernel: a warp of 32 lanes on a GPU, one lane on the CPU device.
//
// Kernels are written for any number of lanes and never synchronise across warps. Every lane must reach each
// collective.
// PG_GPU_EMULATED_WARP, which only the tests' stand-in driver defines, runs 32 lanes on the host.
#pragma once

#include "kernels/base/platform.h"

namespace pg_gpu {

// A warp's place in its launch.
struct Worker {
    uint32_t index;
    uint32_t count;
    uint8_t* shared;  // fast memory that is this warp's alone
};

namespace warp {

#if defined(__CUDACC__)
constexpr uint32_t kLanes = 32;
#elif defined(PG_GPU_EMULATED_WARP)
constexpr uint32_t kLanes = 32;
uint32_t emulated_lane();
const uint64_t* emulated_exchange(uint64_t value);  // every lane's value, once all have given theirs
#else
constexpr uint32_t kLanes = 1;
#endif

PORTABLE uint32_t lane() {
#if defined(__CUDA_ARCH__)
    return threadIdx.x % kLanes;
#elif defined(PG_GPU_EMULATED_WARP)
    return emulated_lane();
#else
    return 0;
#endif
}

// Makes each lane's earlier writes visible to the others.
PORTABLE void sync() {
#if defined(__CUDA_ARCH__)
    __syncwarp();
#elif defined(PG_GPU_EMULATED_WARP)
    emulated_exchange(0);
#endif
}

PORTABLE uint32_t ballot(bool vote) {
#if defined(__CUDA_ARCH__)
    return __ballot_sync(~0U, vote);
#elif defined(PG_GPU_EMULATED_WARP)
    const uint64_t* votes = emulated_exchange(static_cast<uint64_t>(vote));
    uint32_t result = 0;
    for (uint32_t i = 0; i < kLanes; ++i) result |= static_cast<uint32_t>(votes[i]) << i;
    return result;
#else
    return static_cast<uint32_t>(vote);
#endif
}

template <class T>
PORTABLE T read_lane(T value, [[maybe_unused]] uint32_t source) {
#if defined(__CUDA_ARCH__)
    return __shfl_sync(~0U, value, source);
#elif defined(PG_GPU_EMULATED_WARP)
    return static_cast<T>(emulated_exchange(static_cast<uint64_t>(value))[source % kLanes]);
#else
    return value;
#endif
}

PORTABLE bool any(bool vote) { return ballot(vote) != 0; }

// False if a lower lane is here at the same moment with the same address. Not a collective: any lanes may call it.
PORTABLE bool is_first_with([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
    return (__match_any_sync(__activemask(), address_of(address)) & ((1U << lane()) - 1)) == 0;
#else
    return true;
#endif
}

// How many lanes below this one voted yes.
PORTABLE uint32_t rank(uint32_t votes) { return count_bits(votes & ((1U << lane()) - 1)); }

template <class T, class Combine>
PORTABLE T reduce(T value, Combine combine) {
    UNROLL
    for (uint32_t step = kLanes / 2; step > 0; step /= 2) value = combine(value, read_lane(value, lane() ^ step));
    return value;
}

template <class T>
PORTABLE T sum(T value) {
    return reduce(value, [](T a, T b) { return a + b; });
}

template <class T>
struct PrefixSum {
    T before;  // over the lanes below this one
    T total;
};

template <class T>
PORTABLE PrefixSum<T> prefix_sum(T value) {
    T running = value;
    UNROLL
    for (uint32_t step = 1; step < kLanes; step *= 2) {
        const T below = read_lane(running, lane() - step);
        if (lane() >= step) running += below;
    }
    return {running - value, read_lane(running, kLanes - 1)};
}

}  // namespace warp

}  // namespace pg_gpu
