#include "src/compiler/kinds/vectors/distances.h"

namespace pg_gpu {
namespace {

template <Metric kMetric, bool kHalves>
Operand translate_distance(Translator& translator, const Call& call) {
    const Operand sums = translator.apply(op<sum_vectors<kMetric, kHalves>>, {translator.translate(call.arguments[0]),
                                                                              translator.translate(call.arguments[1])});
    return translator.apply(op<vector_distance<kMetric>>, sums);
}

template <bool kHalves>
Operand translate_negative_product(Translator& translator, const Call& call) {
    return translator.apply(op<negate_float>, translate_distance<Metric::kInnerProduct, kHalves>(translator, call));
}

constexpr ExtensionFunction kFunctions[] = {
    {"l2_distance", "vector", 2, translate_distance<Metric::kEuclidean, false>},
    {"l1_distance", "vector", 2, translate_distance<Metric::kTaxicab, false>},
    {"cosine_distance", "vector", 2, translate_distance<Metric::kCosine, false>},
    {"inner_product", "vector", 2, translate_distance<Metric::kInnerProduct, false>},
    {"vector_negative_inner_product", "vector", 2, translate_negative_product<false>},
    {"halfvec_l2_distance", "halfvec", 2, translate_distance<Metric::kEuclidean, true>},
    {"halfvec_l1_distance", "halfvec", 2, translate_distance<Metric::kTaxicab, true>},
    {"halfvec_cosine_distance", "halfvec", 2, translate_distance<Metric::kCosine, true>},
    {"halfvec_inner_product", "halfvec", 2, translate_distance<Metric::kInnerProduct, true>},
    {"halfvec_negative_inner_product", "halfvec", 2, translate_negative_product<true>},
};

}  // namespace

const Extension kPgVector{"vector", {0, 8}, {0, 8}, kFunctions};

}  // namespace pg_gpu
