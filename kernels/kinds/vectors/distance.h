// pgvector's distances, with a bound on how far its own result can be.
//
// It adds up floats in an order that depends on how it was compiled. In any order, each rounding moves a sum by at most
// 2^-24 of the sum of its terms' magnitudes. The first primitive adds them up with a warp for each row, and the second
// does the rest, in double precision, with a lane for each.
#pragma once

#include "kernels/values/bounded.h"
#include "kernels/values/bytes.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

enum class Metric : uint8_t { kEuclidean, kTaxicab, kInnerProduct, kCosine };

struct VectorSums {
    float sum;
    float first;  // the magnitudes of an inner product's terms, or for a cosine the two squared lengths
    float second;
    uint32_t roundings;  // at most, on the way from any term to either side's sum

    template <Metric kMetric>
    PORTABLE void add(float a, float b) {
        if constexpr (kMetric == Metric::kEuclidean) sum += (a - b) * (a - b);
        if constexpr (kMetric == Metric::kTaxicab) sum += fabsf(a - b);
        if constexpr (kMetric == Metric::kInnerProduct || kMetric == Metric::kCosine) sum += a * b;
        if constexpr (kMetric == Metric::kInnerProduct) first += fabsf(a * b);
        if constexpr (kMetric == Metric::kCosine) first += a * a;
        if constexpr (kMetric == Metric::kCosine) second += b * b;
    }
};

template <>
struct Codec<VectorSums> {
    static constexpr bool kWide = true;
    struct Words {
        int64_t low;
        int64_t high;
    };
    PORTABLE static VectorSums unpack(Value value) { return bits_as<VectorSums>(Words{value.low, value.high}); }
    PORTABLE static Value pack(VectorSums sums) { return {bits_as<Words>(sums).low, bits_as<Words>(sums).high, 0}; }
};

// pgvector stores no infinity and no NaN. On the host they would come out as large numbers.
PORTABLE float from_half(uint32_t bits) {
#ifdef __CUDA_ARCH__
    float value = 0;
    asm("{ .reg .f16 half; mov.b16 half, %1; cvt.f32.f16 %0, half; }" : "=f"(value) : "h"(static_cast<uint16_t>(bits)));
    return value;
#else
    return bits_as<float>((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13) * 0x1p112F;
#endif
}

template <Metric kMetric, bool kHalves>
PORTABLE void add_words(VectorSums& sums, uint32_t a, uint32_t b) {
    if constexpr (kHalves) {
        sums.add<kMetric>(from_half(a), from_half(b));
        sums.add<kMetric>(from_half(a >> 16), from_half(b >> 16));
    } else {
        sums.add<kMetric>(bits_as<float>(a), bits_as<float>(b));
    }
}

// A GPU needs many loads in flight, and a host's vector unit separate sums.
template <Metric kMetric, bool kHalves, class Load>
PORTABLE VectorSums add_all_words(uint32_t words, uint32_t first, uint32_t stride, Load load) {
    constexpr uint32_t kDepth = 8;
    constexpr uint32_t kSums = warp::kLanes == 1 ? kDepth : 1;
    float sums[3][kSums] = {};
    const auto add_some = [&](auto has) {
        uint32_t loaded[2][kDepth];
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            loaded[0][k] = has(k) ? load(0, first + k * stride) : 0;
            loaded[1][k] = has(k) ? load(1, first + k * stride) : 0;
        }
        UNROLL
        for (uint32_t k = 0; k < kDepth; ++k) {
            VectorSums own{sums[0][k % kSums], sums[1][k % kSums], sums[2][k % kSums], 0};
            add_words<kMetric, kHalves>(own, loaded[0][k], loaded[1][k]);
            sums[0][k % kSums] = own.sum;
            sums[1][k % kSums] = own.first;
            sums[2][k % kSums] = own.second;
        }
    };
    for (; kSums > 1 && first + (kDepth - 1) * stride < words; first += kDepth * stride)
        add_some([](uint32_t /*k*/) { return true; });
    NO_UNROLL
    for (; first < words; first += kDepth * stride) add_some([&](uint32_t k) { return first + k * stride < words; });
    VectorSums all{0, 0, 0, 2 * divide_up(words, stride * kSums) + kSums};
    for (uint32_t k = 0; k < kSums; ++k)
        all = {all.sum + sums[0][k], all.first + sums[1][k], all.second + sums[2][k], all.roundings};
    return all;
}

PORTABLE float sum_over_warp(float value) {
    return bits_as<float>(warp::reduce(bits_as<uint32_t>(value), [](uint32_t a, uint32_t b) {
        return bits_as<uint32_t>(bits_as<float>(a) + bits_as<float>(b));
    }));
}

// A vector is its dimensions in two bytes, two that are zero, and its elements. Different dimensions are an error.
template <Metric kMetric, bool kHalves>
PORTABLE Maybe<VectorSums> sum_vectors(Bytes a, Bytes b, Team<256> team) {
    if (a.size < 4 || a.size != b.size) return undecided;
    const uint32_t dimensions = half_word_at(a.data);
    if (dimensions != half_word_at(b.data) || 4 + uint64_t{dimensions} * (kHalves ? 2 : 4) != a.size) return undecided;
    const uint8_t* const elements[2] = {a.data + 4, b.data + 4};
    const uint32_t words = (a.size - 4) / 4;
    const auto aligned = [&](int side, uint32_t i) { return at_offset<uint32_t>(elements[side], 0)[i]; };
    const auto unaligned = [&](int side, uint32_t i) { return half_word_at(elements[side] + size_t{4} * i); };
    VectorSums sums = team.is_warp && (address_of(a.data) | address_of(b.data)) % 4 == 0
                          ? add_all_words<kMetric, kHalves>(words, team.member(), team.size(), aligned)
                          : add_all_words<kMetric, kHalves>(words, team.member(), team.size(), unaligned);
    if (kHalves && dimensions % 2 != 0 && team.member() == 0)
        add_words<kMetric, kHalves>(sums, word_at(a, a.size - 2), word_at(b, b.size - 2));
    if (team.is_warp) sums.sum = sum_over_warp(sums.sum);
    if (team.is_warp && kMetric >= Metric::kInnerProduct) sums.first = sum_over_warp(sums.first);
    if (team.is_warp && kMetric == Metric::kCosine) sums.second = sum_over_warp(sums.second);
    constexpr uint32_t kOtherRoundings = 16;  // in the terms, and across the lanes
    sums.roundings += dimensions + kOtherRoundings;
    return sums;
}

// Near either end of a float's range, the sums may overflow or lose all of their digits.
template <Metric kMetric>
PORTABLE Maybe<Bounded> vector_distance(VectorSums sums) {
    constexpr double kUnderflow = 1e-30;
    const double relative = 1.01 * 0x1p-24 * sums.roundings;
    if (!(fabs(double{sums.sum}) + sums.first + sums.second < 1e37)) return undecided;
    if constexpr (kMetric == Metric::kCosine) {
        if (lesser(sums.first, sums.second) < 1e-20F) return undecided;
        return bounded(1 - sums.sum / sqrt(double{sums.first} * sums.second), 2.01 * relative + 1e-9, kUlp);
    }
    const double error = relative * (kMetric == Metric::kInnerProduct ? sums.first : sums.sum) + kUnderflow;
    if (kMetric != Metric::kEuclidean) return bounded(sums.sum, error, 0);
    const double least = sqrt(greater(sums.sum - error, 0.0));
    const double most = sqrt(sums.sum + error);
    return bounded((least + most) / 2, (most - least) / 2, 4 * kUlp);
}

}  // namespace pg_gpu
