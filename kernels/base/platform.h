// What lets one source compile for the host and for the device: function qualifiers and a few primitives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define PORTABLE __host__ __device__ __forceinline__
// Rare or long paths stay out of line, so that they cost the common path no registers.
#define OUTLINED __host__ __device__ __noinline__ inline
// A loop over rows takes in all that it calls, except what is OUTLINED.
#define ROW_LOOP PORTABLE
#else
#define PORTABLE inline
#define OUTLINED __attribute__((noinline)) inline
#define ROW_LOOP __attribute__((flatten)) inline
#endif

#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#define UNROLL
#define NO_UNROLL
#endif

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void*) == 8,
              "pg_gpu needs a 64-bit little-endian host");

namespace pg_gpu {

using int128_t = __int128;
using uint128_t = unsigned __int128;

// The most that a GPU loads at once.
struct alignas(16) WideWord {
    uint64_t halves[2];
};

template <class T>
PORTABLE constexpr T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
PORTABLE constexpr T greater(T a, T b) {
    return a < b ? b : a;
}

template <class T>
PORTABLE constexpr int three_way(T a, T b) {
    return static_cast<int>(b < a) - static_cast<int>(a < b);
}

template <class T>
PORTABLE constexpr T divide_up(T value, T unit) {
    return value / unit + (value % unit != 0 ? 1 : 0);
}

template <class T>
PORTABLE constexpr T align_up(T value, T power_of_two) {
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

// The last index below `count` that passes `test`, where those that pass come first. 0 if none does.
template <class Test>
PORTABLE uint32_t last_at_most(uint32_t count, Test test) {
    uint32_t found = 0;
    while (count - found > 1) {
        const uint32_t middle = (found + count) / 2;
        (test(middle) ? found : count) = middle;
    }
    return found;
}

PORTABLE int64_t address_of(const void* pointer) { return reinterpret_cast<int64_t>(pointer); }

// Across a call the GPU's compiler forgets that a pointer is to shared memory, which has faster loads of its own.
template <class T>
PORTABLE T* as_shared(T* pointer) {
#ifdef __CUDA_ARCH__
    extern __shared__ __align__(16) uint8_t shared[];
    const auto offset = static_cast<uint32_t>(address_of(pointer) - address_of(shared));
    return reinterpret_cast<T*>(shared + offset);
#else
    return pointer;
#endif
}

template <class T>
PORTABLE T read_unaligned(const void* source) {
    T value;
    memcpy(&value, source, sizeof(T));
    return value;
}

template <class To, class From>
PORTABLE To bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From));
    return read_unaligned<To>(&from);
}

// The object that starts `offset` bytes after `base`.
template <class T>
PORTABLE T* at_offset(void* base, size_t offset) {
    return reinterpret_cast<T*>(static_cast<uint8_t*>(base) + offset);
}

template <class T>
PORTABLE const T* at_offset(const void* base, size_t offset) {
    return reinterpret_cast<const T*>(static_cast<const uint8_t*>(base) + offset);
}

PORTABLE uint32_t count_bits(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return __builtin_popcount(word);
#endif
}

PORTABLE uint32_t count_bits(uint64_t word) {
#ifdef __CUDA_ARCH__
    return __popcll(word);
#else
    return __builtin_popcountll(word);
#endif
}

// The word must not be zero.
PORTABLE uint32_t lowest_bit(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __ffs(static_cast<int>(word)) - 1;
#else
    return __builtin_ctz(word);
#endif
}

PORTABLE int bit_length(uint64_t word) {
#ifdef __CUDA_ARCH__
    return 64 - __clzll(static_cast<long long>(word));
#else
    return word == 0 ? 0 : 64 - __builtin_clzll(word);
#endif
}

PORTABLE int bit_length(uint128_t word) {
    const auto high = static_cast<uint64_t>(word >> 64);
    return high != 0 ? 64 + bit_length(high) : bit_length(static_cast<uint64_t>(word));
}

PORTABLE int64_t wrapping_add(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

PORTABLE int64_t wrapping_subtract(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

}  // namespace pg_gpu
