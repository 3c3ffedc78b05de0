// The unit that runs a kernel: a warp of 32 lanes on a GPU, one lane on the CPU device.
//
// Kernels are written for any number of lanes and never synchronise across warps. Every lane must reach each
// collective. On the host one thread runs a whole job, so the atomics there are plain operations.
// PG_GPU_EMULATED_WARP, which only the tests' stand-in driver defines, runs 32 lanes on the host.
#pragma once

#include "kernels/platform.h"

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

// Each returns the value that it found.
namespace atomic {

// For a value that other warps are changing.
template <class T>
PORTABLE T read(const T* source) {
    return *static_cast<const volatile T*>(source);
}

PORTABLE uint32_t add(uint32_t* target, uint32_t value) {
#ifdef __CUDA_ARCH__
    return atomicAdd(target, value);
#else
    return (*target += value) - value;
#endif
}

PORTABLE uint64_t add(uint64_t* target, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(target), value);
#else
    return (*target += value) - value;
#endif
}

PORTABLE uint32_t compare_and_swap(uint32_t* target, uint32_t expected, uint32_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(target, expected, value);
#else
    const uint32_t found = *target;
    if (found == expected) *target = value;
    return found;
#endif
}

PORTABLE uint64_t compare_and_swap(uint64_t* target, uint64_t expected, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(reinterpret_cast<unsigned long long*>(target), expected, value);
#else
    const uint64_t found = *target;
    if (found == expected) *target = value;
    return found;
#endif
}

// The target holds a double's bits.
PORTABLE void add_float(uint64_t* target, double value) {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<double*>(target), value);
#else
    *target = bits_as<uint64_t>(bits_as<double>(*target) + value);
#endif
}

// Whoever sees the value also sees what this lane wrote before.
PORTABLE void publish(uint64_t* target, uint64_t value) {
#ifdef __CUDA_ARCH__
    __threadfence();
    atomicExch(reinterpret_cast<unsigned long long*>(target), value);
#else
    *target = value;
#endif
}

// Stores a final value again, so that the multiprocessor's cache does not go on serving an older one.
PORTABLE void refresh(uint64_t* target, uint64_t value) { *static_cast<volatile uint64_t*>(target) = value; }

PORTABLE void set_bits(uint32_t* target, uint32_t bits) {
#ifdef __CUDA_ARCH__
    atomicOr(target, bits);
#else
    *target |= bits;
#endif
}

PORTABLE void raise_to(uint64_t* target, uint64_t value) {
#ifdef __CUDA_ARCH__
    atomicMax(reinterpret_cast<unsigned long long*>(target), value);
#else
    *target = greater(*target, value);
#endif
}

}  // namespace atomic

// Takes `amount` units for each lane from a counter, with one atomic for the warp. Returns this lane's start.
template <class T>
PORTABLE T claim_together(T* counter, T amount) {
    const auto share = warp::prefix_sum(amount);
    T start = 0;
    if (warp::lane() == 0 && share.total != 0) start = atomic::add(counter, share.total);
    return warp::read_lane(start, 0) + share.before;
}

}  // namespace pg_gpu
