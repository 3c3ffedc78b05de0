#include "src/compiler/aggregate_calls.h"

#include "src/compiler/key_terms.h"
#include "src/node_forms.h"

extern "C" {
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "nodes/parsenodes.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

using enum AggregateCall::Kind;
using enum AggregateCall::Statistic;

struct Known {
    Oid function;  // the aggregate, or the final function of a family of them
    AggregateCall::Kind kind;
    AggregateCall::Statistic statistic = kNone;
};

// clang-format off
constexpr Known kKnown[] = {
    {F_COUNT_, kCount}, {F_COUNT_ANY, kCount},
    {F_SUM_INT2, kSum}, {F_SUM_INT4, kSum}, {F_SUM_INT8, kSum}, {F_SUM_NUMERIC, kSum},
    {F_SUM_FLOAT4, kSum}, {F_SUM_FLOAT8, kSum}, {F_SUM_INTERVAL, kSum},
    {F_AVG_INT2, kAverage}, {F_AVG_INT4, kAverage}, {F_AVG_INT8, kAverage}, {F_AVG_NUMERIC, kAverage},
    {F_AVG_FLOAT4, kAverage}, {F_AVG_FLOAT8, kAverage}, {F_AVG_INTERVAL, kAverage},
    {F_BIT_AND_INT2, kBitAnd}, {F_BIT_AND_INT4, kBitAnd}, {F_BIT_AND_INT8, kBitAnd},
    {F_BIT_OR_INT2, kBitOr}, {F_BIT_OR_INT4, kBitOr}, {F_BIT_OR_INT8, kBitOr},
    {F_BIT_XOR_INT2, kBitXor}, {F_BIT_XOR_INT4, kBitXor}, {F_BIT_XOR_INT8, kBitXor},

    {F_NUMERIC_VAR_POP, kExactStatistic, kPopulationVariance}, {F_NUMERIC_POLY_VAR_POP, kExactStatistic, kPopulationVariance},
    {F_NUMERIC_VAR_SAMP, kExactStatistic, kSampleVariance}, {F_NUMERIC_POLY_VAR_SAMP, kExactStatistic, kSampleVariance},
    {F_NUMERIC_STDDEV_POP, kExactStatistic, kPopulationDeviation},
    {F_NUMERIC_POLY_STDDEV_POP, kExactStatistic, kPopulationDeviation},
    {F_NUMERIC_STDDEV_SAMP, kExactStatistic, kSampleDeviation},
    {F_NUMERIC_POLY_STDDEV_SAMP, kExactStatistic, kSampleDeviation},

    {F_FLOAT8_VAR_POP, kFloatStatistic, kPopulationVariance}, {F_FLOAT8_VAR_SAMP, kFloatStatistic, kSampleVariance},
    {F_FLOAT8_STDDEV_POP, kFloatStatistic, kPopulationDeviation}, {F_FLOAT8_STDDEV_SAMP, kFloatStatistic, kSampleDeviation},
    {F_REGR_COUNT, kFloatStatistic, kPairs}, {F_REGR_AVGX, kFloatStatistic, kMeanX}, {F_REGR_AVGY, kFloatStatistic, kMeanY},
    {F_REGR_SXX, kFloatStatistic, kSxx}, {F_REGR_SYY, kFloatStatistic, kSyy}, {F_REGR_SXY, kFloatStatistic, kSxy},
    {F_COVAR_POP, kFloatStatistic, kPopulationCovariance}, {F_COVAR_SAMP, kFloatStatistic, kSampleCovariance},
    {F_CORR, kFloatStatistic, kCorrelation}, {F_REGR_R2, kFloatStatistic, kDetermination},
    {F_REGR_SLOPE, kFloatStatistic, kSlope}, {F_REGR_INTERCEPT, kFloatStatistic, kIntercept},

    {F_PERCENTILE_DISC_FINAL, kPercentile}, {F_PERCENTILE_CONT_FLOAT8_FINAL, kInterpolatedPercentile},
    {F_PERCENTILE_CONT_INTERVAL_FINAL, kInterpolatedPercentile}, {F_MODE_FINAL, kMode},
};
// clang-format on

Node* only_when(const Expr* condition, Node* value) {
    return condition != nullptr ? choice_of(as<Node>(condition), value, null_like(value)) : value;
}

}  // namespace

std::optional<AggregateCall> AggregateCall::of(const Aggref* call) {
    HeapTuple row =
        call->aggfnoid < FirstGenbkiObjectId ? SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid)) : nullptr;
    if (row == nullptr) return std::nullopt;
    const FormData_pg_aggregate form = *as<FormData_pg_aggregate>(GETSTRUCT(row));
    ReleaseSysCache(row);
    const Known* known = std::ranges::find_if(
        kKnown, [&](const Known& one) { return one.function == call->aggfnoid || one.function == form.aggfinalfn; });
    // min, max, bool_and and bool_or name the operator by which they pick a value.
    AggregateCall result{call, OidIsValid(form.aggsortop) ? kExtreme : kAssembled, kNone, {}, nullptr, form.aggsortop,
                         false};
    if (known != std::end(kKnown)) std::tie(result.kind, result.statistic) = std::pair(known->kind, known->statistic);
    if (call->aggkind != AGGKIND_NORMAL) {
        if (result.kind == kAssembled) return std::nullopt;
        result.order = each<SortGroupClause>(call->aggorder)[0]->sortop;
    } else if (call->aggorder != NIL) {
        result.kind = kAssembled;  // the order may be there to fix how floats are rounded
    }
    result.is_distinct = call->aggdistinct != NIL && result.kind != kExtreme;
    for (const TargetEntry* entry : each<TargetEntry>(call->args)) result.arguments.push_back(as<Node>(entry->expr));
    if (result.kind == kAssembled || result.is_distinct) {
        result.filter = as<Node>(call->aggfilter);
        return result;
    }
    // What count() counts is known even of a value that the device cannot read.
    if (result.kind == kCount && call->args != NIL)
        result.arguments = {
            only_when(as<Expr>(null_test(result.arguments[0], IS_NOT_NULL)), makeBoolConst(true, false))};
    if (call->args == NIL && call->aggfilter != nullptr) result.arguments = {makeBoolConst(true, false)};
    for (Node*& argument : result.arguments) argument = only_when(call->aggfilter, argument);
    return result;
}

const char* why_not_an_aggregate(const Aggref* call) {
    const std::optional<AggregateCall> known = AggregateCall::of(call);
    if (!known) return psprintf("aggregate %s is not supported on the device", get_func_name(call->aggfnoid));
    if (any_node(as<Node>(call->aggdirectargs), [](const Node* node) { return IsA(node, Var); }))
        return "the fraction of a percentile differs from group to group";
    if (!limits::kQueryKeys.allows(known->arguments.size())) return limits::kQueryKeys.refusal;
    if (known->kind == kExtreme && type_is_collatable(call->aggtype) && !OidIsValid(call->inputcollid))
        return "its collation is ambiguous";
    return nullptr;
}

Aggref* as_aggregate(const WindowFunc* call) {
    Aggref* aggregate = makeNode(Aggref);
    aggregate->aggfnoid = call->winfnoid;
    aggregate->aggtype = call->wintype;
    aggregate->aggcollid = call->wincollid;
    aggregate->inputcollid = call->inputcollid;
    aggregate->aggfilter = call->aggfilter;
    aggregate->aggstar = call->winstar;
    aggregate->aggkind = AGGKIND_NORMAL;
    for (Expr* argument : each<Expr>(call->args)) {
        const auto number = static_cast<AttrNumber>(list_length(aggregate->args) + 1);
        aggregate->args = lappend(aggregate->args, makeTargetEntry(argument, number, nullptr, false));
        aggregate->aggargtypes = lappend_oid(aggregate->aggargtypes, exprType(as<Node>(argument)));
    }
    return aggregate;
}

}  // namespace pg_gpu
