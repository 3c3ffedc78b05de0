#include "src/engine/distinct_sample.h"

#include "src/compiler/term_forms.h"

namespace pg_gpu {
namespace {

// Each half of the sample has one tile in two to this power.
constexpr uint32_t kHalfShift = 6;

}  // namespace

// A guess of few groups is seldom wrong, and a small table soon shows that it is.
bool is_worth_sampling(const Flow& flow, double expected) {
    constexpr uint32_t kFewestRows = 1U << 20;
    constexpr double kFewestGroups = 2048;
    return flow.rows >= kFewestRows && expected >= kFewestGroups;
}

// Each code sets one bit among many. The second half of the sample shows by what factor the count grows when the rows
// double, and it is taken to go on so.
double estimate_distinct(Engine& engine, Flow& flow, const Term* code) {
    QueryDevice& device = engine.device;
    const uint32_t bits = std::bit_ceil(flow.rows / 2);
    const RowMarks seen{device.allocate_zeros<uint32_t>(bits / 32)};
    const Term* mixed = KeyTerm{code, KeyForm::kInteger}.mixed_into(integer_term(static_cast<int64_t>(engine.seed)));
    const Term* mark =
        table_term(op<mark_row>, {integer_operation(op<bitwise_and>, mixed, integer_term(bits - 1))}, {}, seen);
    std::array<const uint64_t*, 2> counts{};
    for (uint32_t half = 0; half < counts.size(); ++half) {
        engine.sink_sample(flow, {half << (kHalfShift - 1), kHalfShift}, {mark});
        counts[half] = engine.count_marks(seen, bits / kTileRows);
    }
    const double first = std::max<double>(device.read(counts[0]), 1);
    const auto both = static_cast<double>(device.read(counts[1]));
    return both * std::pow(std::clamp(both / first, 1.0, 2.0), kHalfShift - 1);
}

}  // namespace pg_gpu
