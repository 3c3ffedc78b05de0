#include "src/planner/partial_aggregates.h"

#include "src/compiler/aggregate_calls.h"
#include "src/node_forms.h"
#include "src/planner/plan_builder.h"

extern "C" {
#include "catalog/pg_aggregate.h"
#include "utils/fmgroids.h"
}

namespace pg_gpu {
namespace {

Aggref* as_another(const Aggref* call, Oid function) {
    auto* other = make<Aggref>(*call);
    other->aggfnoid = function;
    other->aggtype = get_func_rettype(function);
    return other;
}

Node* call_of(Oid function, std::initializer_list<Node*> arguments) {
    List* list = NIL;
    for (Node* argument : arguments) list = lappend(list, argument);
    return as<Node>(
        makeFuncExpr(function, get_func_rettype(function), list, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

// Of integers and numerics. A float's would be rounded twice.
Oid exact_sum_of(Oid type) {
    switch (getBaseType(type)) {
    case INT2OID: return F_SUM_INT2;
    case INT4OID: return F_SUM_INT4;
    case INT8OID: return F_SUM_INT8;
    case NUMERICOID: return F_SUM_NUMERIC;
    default: return InvalidOid;
    }
}

AggregateCall::Kind kind_of(const Aggref* call) {
    const std::optional<AggregateCall> known = AggregateCall::of(call);
    return known && !known->is_distinct ? known->kind : AggregateCall::kAssembled;
}

}  // namespace

Vector<Aggref*> parts_of(const Aggref* call) {
    const AggregateCall::Kind kind = kind_of(call);
    if (kind == AggregateCall::kCount || kind == AggregateCall::kExtreme) return {make<Aggref>(*call)};
    if (kind != AggregateCall::kSum && kind != AggregateCall::kAverage) return {};
    const Oid sum = exact_sum_of(exprType(as<Node>(each<TargetEntry>(call->args)[0]->expr)));
    if (!OidIsValid(sum)) return {};
    if (kind == AggregateCall::kSum) return {make<Aggref>(*call)};
    return {as_another(call, sum), as_another(call, F_COUNT_ANY)};
}

Aggref* combining(const Aggref* part, Node* column) {
    Aggref* call =
        kind_of(part) == AggregateCall::kExtreme ? make<Aggref>(*part) : as_another(part, exact_sum_of(part->aggtype));
    call->args = lappend(NIL, makeTargetEntry(as<Expr>(column), 1, nullptr, false));
    call->aggargtypes = lappend_oid(NIL, exprType(column));
    call->aggdistinct = NIL;
    call->aggfilter = nullptr;
    call->aggstar = false;
    return call;
}

Node* from_parts(const Aggref* call, std::span<Node* const> combined) {
    const AggregateCall::Kind kind = kind_of(call);
    if (kind == AggregateCall::kAverage) return call_of(F_NUMERIC_DIV, {combined[0], combined[1]});
    if (kind == AggregateCall::kExtreme || call->aggtype == NUMERICOID) return combined[0];
    Node* total = call_of(F_INT8_NUMERIC, {combined[0]});
    return kind == AggregateCall::kCount ? zero_if_null(total) : total;
}

Aggref* count_where(Node* filter) {
    Aggref* count = makeNode(Aggref);
    count->aggfnoid = F_COUNT_;
    count->aggtype = INT8OID;
    count->aggstar = true;
    count->aggkind = AGGKIND_NORMAL;
    count->aggfilter = as<Expr>(filter);
    return count;
}

Node* zero_if_null(Node* count) {
    CoalesceExpr* choice = makeNode(CoalesceExpr);
    choice->coalescetype = INT8OID;
    choice->args = lappend(lappend(NIL, count), PlanBuilder::number(0));
    return as<Node>(choice);
}

}  // namespace pg_gpu
