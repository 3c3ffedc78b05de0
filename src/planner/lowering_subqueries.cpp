// Lowers expressions. Each subquery in one becomes a join, whose columns then stand for it.
//
// A correlated subquery is lowered like any other plan. Where one of its nodes first needs an argument, its rows are
// joined to the subquery's bindings, and the clauses that compare them with the argument become that join's keys. From
// there on each row carries its binding, which is one more key of every join and grouping.
#include "src/compiler/key_terms.h"
#include "src/compiler/time_functions.h"
#include "src/node_forms.h"
#include "src/planner/lowering.h"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
}

namespace pg_gpu {
namespace {

using Kind = QueryNode::Join::Kind;

// Gives a subquery's test the values of one of its rows.
Node* with_row(const Node* test, const List* parameters, const Branch& result) {
    if (!IsA(test, Param) || as<Param>(test)->paramkind != PARAM_EXEC)
        return with_children(test, [&](const Node* child) { return with_row(child, parameters, result); });
    int index = 0;
    while (list_nth_int(parameters, index) != as<Param>(test)->paramid) ++index;
    return result.targets[index];
}

Node* any_of(List* tests) { return list_length(tests) == 1 ? each(tests)[0] : as<Node>(make_orclause(tests)); }

// A built-in equality is NULL exactly when one of its sides is.
bool is_equality_with_row(const Node* test) {
    if (!IsA(test, OpExpr) || list_length(as<OpExpr>(test)->args) != 2) return false;
    const std::span<Node*> sides = each(as<OpExpr>(test)->args);
    return why_not_equality_key(as<OpExpr>(test)->opno, as<OpExpr>(test)->inputcollid) == nullptr &&
           !depends_on_executor(sides[0]) && add_columns_of(nullptr, sides[1]) == nullptr;
}

}  // namespace

void Lowering::note_function(Oid function) {
    Vector<Oid>& functions = builder.plan.functions;
    if (std::ranges::count(functions, function) == 0) functions.push_back(function);
}

Node* Lowering::resolve(const Node* expression, Place place) {
    if (expression == nullptr) return nullptr;
    // Nothing is made of it any more, but a list must stay one.
    if (builder.refusal() != nullptr) return IsA(expression, List) ? nullptr : PlanBuilder::number(0);
    const Place at_top = place;
    place.null_is_false =
        place.null_is_false && (is_andclause(expression) || is_orclause(expression) || IsA(expression, List));
    const bool is_own_call = IsA(expression, Aggref) || IsA(expression, GroupingFunc) || IsA(expression, WindowFunc) ||
                             (IsA(expression, FuncExpr) && as<FuncExpr>(expression)->funcretset);
    for (size_t i = 0; is_own_call && place.calls != nullptr && i < place.calls->size(); ++i) {
        if (equal((*place.calls)[i].source, expression)) return (*place.calls)[i].value;
    }
    switch (nodeTag(expression)) {
    case T_Var: {
        const Var& variable = *as<Var>(expression);
        const Vector<Node*>* values = variable.varno == OUTER_VAR   ? &place.outer->targets
                                      : variable.varno == INNER_VAR ? &place.inner->targets
                                                                    : place.scanned;
        Node* value = values != nullptr && variable.varattno > 0 ? (*values)[variable.varattno - 1] : nullptr;
        // What a parent says of a column's collation holds, as above a UNION ALL whose branches have others.
        if (value != nullptr) return with_collation(value, variable.varcollid);
        builder.refuse("it uses a whole row");
        return PlanBuilder::number(0);
    }
    // Without grouping sets, every column is a key.
    case T_GroupingFunc: return integer_constant(0);
    case T_Aggref:
    case T_WindowFunc: builder.refuse(limits::kGroupOutputs.refusal); return PlanBuilder::number(0);
    case T_Param: return resolve_parameter(as<Param>(expression), place);
    case T_SubPlan: return resolve_subquery(as<SubPlan>(expression), at_top);
    default:
        if (IsA(expression, FuncExpr) && takes_zone_name(as<FuncExpr>(expression))) builder.plan.reads_settings = true;
        check_functions_in_node(
            as<Node>(expression),
            [](Oid function, void* self) { return static_cast<Lowering*>(self)->note_function(function), false; },
            this);
        return with_children(expression, [&](const Node* child) { return resolve(child, place); });
    }
}

const Plan* Lowering::plan_of(const SubPlan* subquery) const {
    return each<Plan>(statement_.subplans)[subquery->plan_id - 1];
}

const SubPlan* Lowering::setter_of(int parameter) const {
    const auto found = std::ranges::find_if(
        initial_plans_, [&](const SubPlan* one) { return list_member_int(one->setParam, parameter); });
    return found != initial_plans_.end() ? *found : nullptr;
}

Branch Lowering::bindings() {
    Branch branch{};
    branch.binding = {builder.add_column_like(builder.column(scope_->bind)), {}};
    for (const Node* argument : each(scope_->arguments))
        branch.binding->arguments.push_back(builder.add_column_like(argument));
    Vector<ColumnId> own = branch.binding->arguments;
    own.push_back(branch.binding->number);
    branch.node = builder.add_node(QueryNode::Bindings{scope_->bind, branch.binding->number, branch.binding->arguments},
                                   {}, scope_->bindings, own);
    return branch;
}

void Lowering::bind(Branch& branch) {
    if (branch.binding) return;
    const Branch all = bindings();
    branch.node = builder.join(Kind::kInner, branch, all, std::max(branch.node->rows, scope_->bindings)).node;
    branch.binding = all.binding;
    branch.is_sorted = false;
}

// A subquery of the scope's own, or one further out, may set a parameter that in turn needs the scope's.
void Lowering::add_bound_parameters(const Bitmapset* used, Branch& branch, Vector<Parameter>& parameters) {
    for (int id = -1; scope_ != nullptr && (id = bms_next_member(used, id)) >= 0;) {
        if (std::ranges::count(parameters, id, &Parameter::id) != 0) continue;
        if (const auto own = std::ranges::find(scope_->parameters, id); own != scope_->parameters.end()) {
            bind(branch);
            parameters.push_back({id, builder.column(branch.binding->arguments[own - scope_->parameters.begin()])});
        } else if (const SubPlan* setter = setter_of(id)) {
            add_bound_parameters(plan_of(setter)->extParam, branch, parameters);
        }
    }
}

bool Lowering::is_correlated(const Plan* plan) const {
    for (int id = -1; scope_ != nullptr && (id = bms_next_member(plan->extParam, id)) >= 0;) {
        if (std::ranges::count(scope_->parameters, id) != 0 ||
            (setter_of(id) != nullptr && is_correlated(plan_of(setter_of(id)))))
            return true;
    }
    return false;
}

Branch Lowering::lower_dependent(const Plan* plan, Branch& branch, Vector<Parameter> own, Node*& number) {
    add_bound_parameters(plan->extParam, branch, own);
    Scope scope{0, {}, NIL, branch.node->rows};
    for (const Parameter& parameter : own) {
        scope.parameters.push_back(parameter.id);
        scope.arguments = lappend(scope.arguments, builder.term(branch, parameter.value));
    }
    if (!own.empty()) {
        builder.check(limits::kQueryKeys, own.size());
        scope.bind = builder.add_column(PlanBuilder::label(INT8OID, InvalidOid, "binding"));
        builder.stack(branch, QueryNode::Bind{scope.bind, scope.arguments}, {&scope.bind, 1});
        number = builder.column(scope.bind);
    }
    const Scope* outer = std::exchange(scope_, own.empty() ? nullptr : &scope);
    Branch result = lower_input(plan);
    scope_ = outer;
    result.order.clear();
    return result;
}

// However often it is read, it runs once.
Branch Lowering::read_shared(const SubPlan* subquery) {
    if (is_correlated(plan_of(subquery))) {
        builder.refuse("it has a correlated WITH query");
        return lower(plan_of(subquery));
    }
    const auto known =
        std::ranges::find(shared_trees_, subquery->plan_id, [](const auto& entry) { return entry.first; });
    if (known != shared_trees_.end()) return builder.read(known->second);
    const Scope* outer = std::exchange(scope_, nullptr);
    Branch result = lower_input(plan_of(subquery));
    scope_ = outer;
    if (subquery->subLinkType != CTE_SUBLINK || !has_order_by_) result.order.clear();
    const int tree = builder.share(result);
    if (builder.refusal() == nullptr) shared_trees_.emplace_back(subquery->plan_id, tree);
    return builder.read(tree);
}

QueryNode& Lowering::attach(Branch& branch, Kind kind, const Branch& result, Node* number, ColumnId mark) {
    branch.node = builder.join(kind, branch, result, branch.node->rows, mark).node;
    branch.is_sorted = false;
    std::get<QueryNode::Join>(branch.node->work).is_dependent = number != nullptr;
    if (result.binding) builder.add_number_key(*branch.node, number, builder.column(result.binding->number));
    return *branch.node;
}

Node* Lowering::resolve_parameter(const Param* parameter, Place place) {
    if (parameter->paramkind == PARAM_EXTERN || list_member_int(place.kept_parameters, parameter->paramid))
        return as<Node>(parameter);
    if (const auto own = std::ranges::find(place.lateral, parameter->paramid, &Parameter::id);
        own != place.lateral.end())
        return own->value;
    Branch* branch = place.joined != nullptr ? place.joined : place.unsided;
    Vector<Parameter> bound;
    const SubPlan* setter = setter_of(parameter->paramid);
    if (setter == nullptr) add_bound_parameters(bms_make_singleton(parameter->paramid), *branch, bound);
    if (!bound.empty()) return bound[0].value;
    if (setter == nullptr || setter->subLinkType == ARRAY_SUBLINK) {
        builder.refuse("it has a kind of subquery that is not supported on the device");
        return as<Node>(parameter);
    }
    Node* number = nullptr;
    Branch result =
        is_correlated(plan_of(setter)) ? lower_dependent(plan_of(setter), *branch, {}, number) : read_shared(setter);
    if (setter->subLinkType == EXISTS_SUBLINK) return mark(*branch, setter, result, number);
    builder.project(result);
    attach(*branch, Kind::kSingle, result, number);
    int index = 0;
    while (list_nth_int(setter->setParam, index) != parameter->paramid) ++index;
    return result.targets[index];
}

Node* Lowering::mark(Branch& branch, const SubPlan* subquery, const Branch& result, Node* number) {
    const ColumnId id = builder.add_column(
        PlanBuilder::label(BOOLOID, InvalidOid, psprintf("subquery %d has a match", subquery->plan_id)));
    attach(branch, Kind::kMark, result, number, id);
    return builder.column(id);
}

Node* Lowering::resolve_subquery(const SubPlan* subquery, Place place) {
    // In a join's own clauses it goes to the side that it reads.
    if (place.joined == nullptr) {
        const auto reads = [&](int side) {
            return any_node(as<Node>(subquery),
                            [&](const Node* node) { return IsA(node, Var) && as<Var>(node)->varno == side; });
        };
        if (reads(INNER_VAR) && (reads(OUTER_VAR) || place.is_inner_closed)) {
            builder.refuse("a subquery in the condition of an outer join reads both of its sides");
            return PlanBuilder::number(0);
        }
        place.joined = reads(INNER_VAR) ? place.inner : reads(OUTER_VAR) ? place.outer : place.unsided;
    }
    Branch& branch = *place.joined;
    const bool null_is_false = std::exchange(place.null_is_false, false);
    Vector<Parameter> arguments;
    for (int i = 0; i < list_length(subquery->parParam); ++i)
        arguments.push_back({list_nth_int(subquery->parParam, i), resolve(each(subquery->args)[i], place)});
    place.kept_parameters = subquery->paramIds;
    Node* test = resolve(subquery->testexpr, place);
    Node* number = nullptr;
    Branch result = lower_dependent(plan_of(subquery), branch, arguments, number);
    if (subquery->subLinkType == ARRAY_SUBLINK)
        builder.refuse("it has a kind of subquery that is not supported on the device");
    if (builder.refusal() != nullptr) return PlanBuilder::number(0);
    if (subquery->subLinkType == EXISTS_SUBLINK) return mark(branch, subquery, result, number);
    if (subquery->subLinkType == ANY_SUBLINK) return resolve_any(subquery, branch, result, number, test, null_is_false);
    if (subquery->subLinkType == ALL_SUBLINK)
        return as<Node>(make_notclause(
            as<Expr>(resolve_any(subquery, branch, result, number, as<Node>(make_notclause(as<Expr>(test))), false))));
    builder.project(result);
    attach(branch, Kind::kSingle, result, number);
    return subquery->subLinkType == EXPR_SUBLINK ? result.targets[0] : with_row(test, subquery->paramIds, result);
}

// True if the test is for some row. Otherwise NULL if it is for some row, which takes up to two more joins to find.
Node* Lowering::resolve_any(const SubPlan* subquery, Branch& branch, Branch result, Node* number, Node* test,
                            bool null_is_false) {
    const List* parts = make_ands_implicit(as<Expr>(test));
    for (const Node* part : each(parts)) {
        for (Node*& operand : each(IsA(part, OpExpr) ? as<OpExpr>(part)->args : NIL))
            operand = depends_on_executor(operand) ? operand : builder.term(branch, operand);
    }
    builder.project(result);
    const int tree = null_is_false || subquery->unknownEqFalse ? -1 : builder.share(result);
    if (tree >= 0) result = builder.read(tree);
    Node* has_match = mark(branch, subquery, result, number);
    for (const Node* part : each(parts))
        builder.add_join_clause(*branch.node, with_row(part, subquery->paramIds, result));
    if (tree < 0) return has_match;

    const bool are_equalities = std::ranges::all_of(each(parts), is_equality_with_row);
    const auto has_null = [&](int side, const Branch& row) {
        List* tests = NIL;
        for (const OpExpr* part : each<OpExpr>(parts))
            tests = lappend(tests, null_test(with_row(each(part->args)[side], subquery->paramIds, row)));
        return any_of(tests);
    };
    List* unknowns = NIL;
    for (int side = 0; side < (are_equalities ? 2 : 1); ++side) {
        Branch row = builder.read(tree);
        if (side == 1) builder.filter(row, has_null(1, row));
        unknowns = lappend(unknowns, mark(branch, subquery, row, number));
        if (are_equalities && side == 0)
            builder.add_number_key(*branch.node,
                                   choice_of(has_null(0, row), PlanBuilder::number(0), PlanBuilder::number(1)),
                                   PlanBuilder::number(0));
        if (!are_equalities || list_length(parts) > 1)
            builder.add_join_clause(*branch.node, null_test(with_row(test, subquery->paramIds, row)));
    }
    return choice_of(has_match, makeBoolConst(true, false),
                     choice_of(any_of(unknowns), makeBoolConst(false, true), makeBoolConst(false, false)));
}

}  // namespace pg_gpu
