// Makes the expressions of PostgreSQL's for which it has no function of its own.
#pragma once

#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
}

namespace pg_gpu {

inline Node* null_like(const Node* value) {
    return as<Node>(makeNullConst(exprType(value), exprTypmod(value), exprCollation(value)));
}

inline Node* integer_constant(int32 value) {
    return as<Node>(makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(value), false, true));
}

inline Node* with_collation(Node* value, Oid collation) {
    if (exprCollation(value) == collation) return value;
    return as<Node>(
        makeRelabelType(as<Expr>(value), exprType(value), exprTypmod(value), collation, COERCE_IMPLICIT_CAST));
}

inline Node* null_test(Node* value, NullTestType kind = IS_NULL) {
    NullTest* test = makeNode(NullTest);
    test->arg = as<Expr>(value);
    test->nulltesttype = kind;
    return as<Node>(test);
}

inline Node* truth_test(Node* value, BoolTestType kind) {
    BooleanTest* test = makeNode(BooleanTest);
    test->arg = as<Expr>(value);
    test->booltesttype = kind;
    return as<Node>(test);
}

inline Node* choice_of(Node* condition, Node* value, Node* otherwise) {
    CaseWhen* branch = makeNode(CaseWhen);
    branch->expr = as<Expr>(condition);
    branch->result = as<Expr>(value);
    CaseExpr* choice = makeNode(CaseExpr);
    choice->casetype = exprType(value);
    choice->casecollid = exprCollation(value);
    choice->args = lappend(NIL, branch);
    choice->defresult = as<Expr>(otherwise);
    return as<Node>(choice);
}

// Of a built-in operator on two values that have no collation.
inline Node* operation_of(Oid operator_oid, Node* left, Node* right) {
    auto* call = as<OpExpr>(make_opclause(operator_oid, get_op_rettype(operator_oid), false, as<Expr>(left),
                                          as<Expr>(right), InvalidOid, InvalidOid));
    call->opfuncid = get_opcode(operator_oid);
    return as<Node>(call);
}

inline Node* variable_like(int number, const Node* value) {
    return as<Node>(makeVar(INDEX_VAR, static_cast<AttrNumber>(number), exprType(value), exprTypmod(value),
                            exprCollation(value), 0));
}

}  // namespace pg_gpu
