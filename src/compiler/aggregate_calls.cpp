#include "src/compiler/aggregate_calls.h"

#include "src/compiler/key_terms.h"
#include "src/node_walk.h"

extern "C" {
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "nodes/makefuncs.h"
#include "nodes/parsenodes.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

std::optional<AggregateCall::Kind> summation_of(Oid function) {
    switch (function) {
    case F_COUNT_:
    case F_COUNT_ANY: return AggregateCall::kCount;
    case F_SUM_INT2:
    case F_SUM_INT4:
    case F_SUM_INT8:
    case F_SUM_NUMERIC:
    case F_SUM_FLOAT4:
    case F_SUM_FLOAT8: return AggregateCall::kSum;
    case F_AVG_INT2:
    case F_AVG_INT4:
    case F_AVG_INT8:
    case F_AVG_NUMERIC:
    case F_AVG_FLOAT4:
    case F_AVG_FLOAT8: return AggregateCall::kAverage;
    default: return std::nullopt;
    }
}

// min, max, bool_and and bool_or name the operator by which they pick a value.
Oid picking_operator(Oid function) {
    HeapTuple row = function < FirstGenbkiObjectId ? SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function)) : nullptr;
    if (row == nullptr) return InvalidOid;
    const Oid operator_oid = as<FormData_pg_aggregate>(GETSTRUCT(row))->aggsortop;
    ReleaseSysCache(row);
    return operator_oid;
}

Node* only_when(Node* condition, Node* value) {
    if (condition == nullptr) return value;
    CaseWhen* branch = makeNode(CaseWhen);
    branch->expr = as<Expr>(condition);
    branch->result = as<Expr>(value);
    CaseExpr* choice = makeNode(CaseExpr);
    choice->casetype = exprType(value);
    choice->casecollid = exprCollation(value);
    choice->args = lappend(NIL, branch);
    choice->defresult = as<Expr>(makeNullConst(choice->casetype, -1, choice->casecollid));
    return as<Node>(choice);
}

// What count() counts. It is known even of a value that the device cannot read.
Node* presence_of(Node* argument) {
    NullTest* test = makeNode(NullTest);
    test->arg = as<Expr>(argument);
    test->nulltesttype = IS_NOT_NULL;
    return only_when(as<Node>(test), makeBoolConst(true, false));
}

}  // namespace

std::optional<AggregateCall> AggregateCall::of(const Aggref* call) {
    if (call->aggorder != NIL || call->aggkind != AGGKIND_NORMAL || list_length(call->args) > 1) return std::nullopt;
    const std::optional<Kind> summation = summation_of(call->aggfnoid);
    const Oid order = summation ? InvalidOid : picking_operator(call->aggfnoid);
    if (!summation && !OidIsValid(order)) return std::nullopt;
    const Oid distinct =
        summation && call->aggdistinct != NIL ? each<SortGroupClause>(call->aggdistinct)[0]->eqop : InvalidOid;
    Node* argument = call->args == NIL ? nullptr : as<Node>(each<TargetEntry>(call->args)[0]->expr);
    if (argument == nullptr && call->aggfilter != nullptr) argument = makeBoolConst(true, false);
    if (summation == kCount && call->args != NIL && !OidIsValid(distinct)) argument = presence_of(argument);
    return AggregateCall{summation.value_or(kExtreme), only_when(as<Node>(call->aggfilter), argument), order, distinct};
}

const char* why_not_an_aggregate(const Aggref* call) {
    const std::optional<AggregateCall> known = AggregateCall::of(call);
    if (!known) return psprintf("aggregate %s is not supported on the device", get_func_name(call->aggfnoid));
    if (known->argument == nullptr) return nullptr;
    if (const char* refusal = why_not_a_term(known->argument)) return refusal;
    if (OidIsValid(known->order)) return why_not_order_key(known->order, call->inputcollid);
    return OidIsValid(known->distinct) ? why_not_equality_key(known->distinct, exprCollation(known->argument))
                                       : nullptr;
}

}  // namespace pg_gpu
