// The place in an order of a key that is known only roughly, for dropping the rows that cannot be among the first.
#pragma once

#include "kernels/values/bounded.h"

namespace pg_gpu {

// Lower is earlier. A row comes before any other whose earliest rank is above its latest.
struct Ranks {
    int64_t latest;
    int64_t earliest;
};

template <>
struct Codec<Ranks> {
    static constexpr bool kWide = true;
    PORTABLE static Ranks unpack(Value value) { return {value.low, value.high}; }
    PORTABLE static Value pack(Ranks ranks) { return {ranks.latest, ranks.earliest, 0}; }
};

PORTABLE Ranks ranks_of_bounded(Bounded a) {
    const double reach = a.is_exact() ? 0 : a.error + 2 * kUlp * fabs(a.value);
    return {float_rank(a.value + reach), float_rank(a.value - reach)};
}

enum SortOptions : uint8_t { kDescending = 1, kNullsFirst = 2 };

PORTABLE Maybe<Ranks> ranks_in_order(Value ascending, Immediate options) {
    if (ascending.is_undecided()) return undecided;
    const int64_t of_null = (options.value & kNullsFirst) != 0 ? INT64_MIN : INT64_MAX;
    if (ascending.is_null()) return Ranks{of_null, of_null};
    const auto ranks = unpack<Ranks>(ascending);
    return (options.value & kDescending) != 0 ? Ranks{~ranks.earliest, ~ranks.latest} : ranks;
}

// A row whose key is undecided may be the first.
PORTABLE int64_t earliest_rank(Value ranks) { return ranks.is_present() ? unpack<Ranks>(ranks).earliest : INT64_MIN; }

}  // namespace pg_gpu
