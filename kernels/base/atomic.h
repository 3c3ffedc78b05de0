// Memory that several warps use at once.
//
// On the host one thread runs the whole of a scan's launch, so changes there are plain operations. A whole query's
// launches run on a pool of threads, and change what their workers share with kPooled. PG_GPU_THREADED_KERNELS, which
// only the tests under ThreadSanitizer define, treats every change so.
#pragma once

#include <utility>

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

#include "kernels/base/warp.h"

namespace pg_gpu {
constexpr bool kPooled = true;

namespace atomic {

#ifdef PG_GPU_THREADED_KERNELS
constexpr bool kHostHasThreads = true;
#else
constexpr bool kHostHasThreads = false;
#endif

// For a value that other warps, or the host, are changing. It orders nothing.
template <class T>
PORTABLE T read(const T* source) {
#ifdef __CUDA_ARCH__
    return *static_cast<const volatile T*>(source);
#else
    return __atomic_load_n(source, __ATOMIC_RELAXED);
#endif
}

template <class T>
PORTABLE void write(T* target, T value) {
#ifdef __CUDA_ARCH__
    *static_cast<volatile T*>(target) = value;
#else
    __atomic_store_n(target, value, __ATOMIC_RELAXED);
#endif
}

// Cheaper than `read`, but it may give any value that the memory has had during this launch.
template <class T>
PORTABLE T peek(const T* source) {
#ifdef __CUDA_ARCH__
    return *source;
#else
    return read(source);
#endif
}

// Whoever acquires a value also sees what the lane that released it wrote before. On a GPU, acquiring empties the
// multiprocessor's cache.
template <class T>
PORTABLE T acquire(T* source) {
#ifdef __CUDA_ARCH__
    return cuda::atomic_ref<T, cuda::thread_scope_device>(*source).load(cuda::memory_order_acquire);
#else
    return __atomic_load_n(source, __ATOMIC_ACQUIRE);
#endif
}

template <class T>
PORTABLE void release(T* target, T value) {
#ifdef __CUDA_ARCH__
    cuda::atomic_ref<T, cuda::thread_scope_device>(*target).store(value, cuda::memory_order_release);
#else
    __atomic_store_n(target, value, __ATOMIC_RELEASE);
#endif
}

// Replaces the target with `change(found)` on the host, and returns what it found.
template <bool kThreads = kHostHasThreads, int kOrder = __ATOMIC_RELAXED, class T, class Change>
inline T change_on_host(T* target, Change change) {
    if constexpr (kThreads) {
        T found = __atomic_load_n(target, __ATOMIC_RELAXED);
        while (!__atomic_compare_exchange_n(target, &found, change(found), true, kOrder, __ATOMIC_RELAXED)) {
        }
        return found;
    } else {
        return std::exchange(*target, change(*target));
    }
}

// Acquiring a sum acquires from every lane that added to it in this way.
PORTABLE void release_adding(uint32_t* target, uint32_t value) {
#ifdef __CUDA_ARCH__
    cuda::atomic_ref<uint32_t, cuda::thread_scope_device>(*target).fetch_add(value, cuda::memory_order_release);
#else
    change_on_host<kHostHasThreads, __ATOMIC_RELEASE>(target, [&](uint32_t found) { return found + value; });
#endif
}

// The rest order nothing. Those that have a result return the value that they found.

template <bool kThreads = kHostHasThreads>
PORTABLE uint32_t add(uint32_t* target, uint32_t value) {
#ifdef __CUDA_ARCH__
    return atomicAdd(target, value);
#else
    return change_on_host<kThreads>(target, [&](uint32_t found) { return found + value; });
#endif
}

template <bool kThreads = kHostHasThreads>
PORTABLE uint64_t add(uint64_t* target, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(target), value);
#else
    return change_on_host<kThreads>(target, [&](uint64_t found) { return found + value; });
#endif
}

template <bool kThreads = kHostHasThreads>
PORTABLE uint32_t compare_and_swap(uint32_t* target, uint32_t expected, uint32_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(target, expected, value);
#else
    return change_on_host<kThreads>(target, [&](uint32_t found) { return found == expected ? value : found; });
#endif
}

template <bool kThreads = kHostHasThreads>
PORTABLE uint64_t compare_and_swap(uint64_t* target, uint64_t expected, uint64_t value) {
#ifdef __CUDA_ARCH__
    return atomicCAS(reinterpret_cast<unsigned long long*>(target), expected, value);
#else
    return change_on_host<kThreads>(target, [&](uint64_t found) { return found == expected ? value : found; });
#endif
}

// The target holds a double's bits.
PORTABLE void add_float(uint64_t* target, double value) {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<double*>(target), value);
#else
    change_on_host(target, [&](uint64_t found) { return bits_as<uint64_t>(bits_as<double>(found) + value); });
#endif
}

template <bool kThreads = kHostHasThreads>
PORTABLE uint32_t set_bits(uint32_t* target, uint32_t bits) {
#ifdef __CUDA_ARCH__
    return atomicOr(target, bits);
#else
    return change_on_host<kThreads>(target, [&](uint32_t found) { return found | bits; });
#endif
}

template <bool kThreads = kHostHasThreads>
PORTABLE void set_bits(uint64_t* target, uint64_t bits) {
#ifdef __CUDA_ARCH__
    atomicOr(reinterpret_cast<unsigned long long*>(target), bits);
#else
    change_on_host<kThreads>(target, [&](uint64_t found) { return found | bits; });
#endif
}

template <bool kThreads = kHostHasThreads>
PORTABLE void flip_bits(uint64_t* target, uint64_t bits) {
#ifdef __CUDA_ARCH__
    atomicXor(reinterpret_cast<unsigned long long*>(target), bits);
#else
    change_on_host<kThreads>(target, [&](uint64_t found) { return found ^ bits; });
#endif
}

template <bool kThreads = kHostHasThreads>
PORTABLE void raise_to(uint64_t* target, uint64_t value) {
#ifdef __CUDA_ARCH__
    atomicMax(reinterpret_cast<unsigned long long*>(target), value);
#else
    change_on_host<kThreads>(target, [&](uint64_t found) { return greater(found, value); });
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

// The same for a pooled launch's lanes that are here at one moment, with one counter. Not a collective: any may call
// it.
PORTABLE uint64_t claim_with_neighbours(uint64_t* counter, uint32_t amount) {
#ifdef __CUDA_ARCH__
    const uint32_t lanes = __activemask();
    uint64_t before = 0;
    uint64_t total = 0;
    NO_UNROLL
    for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
        if (lowest_bit(rest) == warp::lane()) before = total;
        total += __shfl_sync(lanes, amount, lowest_bit(rest));
    }
    const uint64_t start = warp::lane() == lowest_bit(lanes) ? atomic::add(counter, total) : 0;
    return __shfl_sync(lanes, start, lowest_bit(lanes)) + before;
#else
    return atomic::add<kPooled>(counter, uint64_t{amount});
#endif
}

}  // namespace pg_gpu
