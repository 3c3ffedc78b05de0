// The aggregates that a whole query can compute.
#pragma once

#include "src/compiler/datums.h"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace pg_gpu {

struct AggregateCall {
    enum Kind : uint8_t {
        kCount,
        kSum,
        kAverage,
        kExtreme,
        kBitAnd,
        kBitOr,
        kBitXor,
        kExactStatistic,  // of integers or numerics
        // The rest go over their rows again, so a window must list the rows of each of its frames for them.
        kFloatStatistic,
        kPercentile,
        kInterpolatedPercentile,
        kMode,
        kAssembled,  // by the host, from sorted rows
    };

    enum class Statistic : uint8_t {
        kNone,
        kPopulationVariance,
        kSampleVariance,
        kPopulationDeviation,
        kSampleDeviation,
        // Of pairs.
        kPairs,
        kMeanX,
        kMeanY,
        kSxx,
        kSyy,
        kSxy,
        kPopulationCovariance,
        kSampleCovariance,
        kCorrelation,
        kDetermination,
        kSlope,
        kIntercept,
    };

    const Aggref* source;
    Kind kind;
    Statistic statistic;
    Vector<Node*> arguments;  // none if it counts all rows
    Node* filter;             // unless the arguments are NULL for the rows that it leaves out
    Oid order;                // of an extreme, which is the first value in it, or of an ordered set
    bool is_distinct;

    static std::optional<AggregateCall> of(const Aggref* call);
    [[nodiscard]] bool covers_frames() const { return kind < kFloatStatistic; }
    // Whether its result shows the order in which its rows come.
    [[nodiscard]] bool follows_input() const { return kind == kAssembled && !is_distinct && source->aggorder == NIL; }
};

// Why no whole query can compute it, whatever its arguments, or null.
const char* why_not_an_aggregate(const Aggref* call);

// A window's aggregate, as one of a grouping.
Aggref* as_aggregate(const WindowFunc* call);

}  // namespace pg_gpu
