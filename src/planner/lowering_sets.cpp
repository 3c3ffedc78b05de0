// Lowers the functions that return sets, in FROM and in a select list.
#include "src/node_forms.h"
#include "src/planner/lowering.h"

extern "C" {
#include "funcapi.h"
#include "utils/fmgroids.h"
}

namespace pg_gpu {
namespace {

bool returns_set(const Node* node) {
    return (IsA(node, FuncExpr) && as<FuncExpr>(node)->funcretset) || (IsA(node, OpExpr) && as<OpExpr>(node)->opretset);
}

// No plan reads a field that has been dropped.
Node* field_of(Node* row, const FormData_pg_attribute& attribute) {
    FieldSelect* field = makeNode(FieldSelect);
    field->arg = as<Expr>(row);
    field->fieldnum = attribute.attnum;
    field->resulttype = attribute.atttypid;
    field->resulttypmod = attribute.atttypmod;
    field->resultcollid = attribute.attcollation;
    return as<Node>(field);
}

}  // namespace

QueryNode::Set Lowering::set_of(const Node* source, Place place) {
    using Set = QueryNode::Set;
    if (!IsA(source, FuncExpr) || !returns_set(source)) builder.refuse("it has a function in FROM that returns no set");
    Node* call = resolve(source, place);
    if (builder.refusal() != nullptr) return {};
    const Oid function = as<FuncExpr>(call)->funcid;
    const Set::Kind kind = function == F_UNNEST_ANYARRAY             ? Set::kArray
                           : function == F_JSONB_ARRAY_ELEMENTS      ? Set::kJson
                           : function == F_JSONB_ARRAY_ELEMENTS_TEXT ? Set::kJsonText
                                                                     : Set::kOnHost;
    if (get_typlen(exprType(call)) < -1) builder.refuse("it has a C string");
    // EXPLAIN can name the fields of a record only from its call.
    const ColumnId column = exprType(call) == RECORDOID
                                ? builder.add_column_like(call)
                                : builder.add_column(PlanBuilder::label(exprType(call), exprCollation(call),
                                                                        psprintf("%s()", get_func_name(function))));
    return {kind, kind == Set::kOnHost ? call : each(as<FuncExpr>(call)->args)[0], column};
}

Branch Lowering::lower_project_set(const Plan* plan) {
    Branch branch = lower_input(plan->lefttree);
    Branch input = branch;
    Vector<QueryNode::Set> sets;
    Vector<Call> calls;
    for (const TargetEntry* entry : each<TargetEntry>(plan->targetlist)) {
        if (!returns_set(as<Node>(entry->expr))) continue;
        sets.push_back(set_of(as<Node>(entry->expr), {.outer = &input, .joined = &branch}));
        if (builder.refusal() != nullptr) return no_rows();
        calls.push_back({as<Node>(entry->expr), builder.column(sets.back().column)});
    }
    builder.expand(branch, sets, expected_rows(plan, branch));
    return finish(plan, branch, {.outer = &input, .calls = &calls});
}

// The functions are called for each of the branch's rows, and `lateral` has their parameters.
Branch Lowering::lower_functions(const FunctionScan* scan, Branch branch, std::span<const Parameter> lateral) {
    const Plan* plan = &scan->scan.plan;
    const double outer_rows = lateral.empty() ? 1 : branch.node->rows;
    Vector<QueryNode::Set> sets;
    Vector<Node*> scanned;
    for (const RangeTblFunction* function : each<RangeTblFunction>(scan->functions)) {
        TupleDesc fields = nullptr;
        const TypeFuncClass kind = get_expr_result_type(function->funcexpr, nullptr, &fields);
        if (kind != TYPEFUNC_SCALAR && kind != TYPEFUNC_COMPOSITE)
            return refuse(
                "a function in FROM has a list of column definitions, and an outer column among its arguments");
        sets.push_back(set_of(function->funcexpr, {.outer = nullptr, .joined = &branch, .lateral = lateral}));
        if (builder.refusal() != nullptr) return no_rows();
        Node* value = builder.column(sets.back().column);
        for (int i = 0; i < function->funccolcount; ++i)
            scanned.push_back(kind == TYPEFUNC_SCALAR ? value : field_of(value, *TupleDescAttr(fields, i)));
    }
    scanned.push_back(builder.expand(branch, sets, outer_rows * expected_rows(plan, branch)));
    if (scan->funcordinality && lateral.empty()) branch.order = {{scanned.back(), kNumberOrder, false}};
    branch = finish(plan, branch, {.outer = nullptr, .scanned = &scanned, .lateral = lateral});
    if (!lateral.empty()) branch.node->rows = outer_rows * plan->plan_rows;
    return branch;
}

}  // namespace pg_gpu
