#include "src/planner/host_call_split.h"

#include "src/compiler/terms.h"
#include "src/compiler/time_functions.h"
#include "src/engine/toasted_values.h"
#include "src/node_forms.h"

extern "C" {
#include "optimizer/optimizer.h"
}

namespace pg_gpu {
namespace {

// Whether each of its operands is a value of its own, and is always evaluated.
bool has_plain_operands(const Node* node) {
    switch (nodeTag(node)) {
    case T_List:
    case T_FuncExpr:
    case T_OpExpr:
    case T_ScalarArrayOpExpr:
    case T_DistinctExpr:
    case T_NullIfExpr:
    case T_MinMaxExpr:
    case T_NullTest:
    case T_BooleanTest:
    case T_RelabelType:
    case T_CoerceViaIO:
    case T_ArrayCoerceExpr:
    case T_ArrayExpr:
    case T_RowExpr:
    case T_FieldSelect: return true;
    case T_BoolExpr: return is_notclause(node);
    default: return false;
    }
}

bool reads_columns(const Node* node) {
    return any_node(node, [](const Node* part) { return IsA(part, Var); });
}

// The operands that are the same for every row stay as they are.
Node* with_operands(const Node* node, const auto& replace) {
    return with_children(node, [&](Node* child) {
        return IsA(child, List) ? with_operands(child, replace) : reads_columns(child) ? replace(child) : child;
    });
}

// Whether the device could compute it, if it had its operands.
bool is_term_of_operands(const Node* node) {
    return why_not_a_term(with_operands(node, [](const Node* operand) { return variable_like(1, operand); })) ==
           nullptr;
}

size_t count_case_subjects(const Node* node) {
    size_t count = 0;
    any_node(node, [&](const Node* part) { return count += IsA(part, CaseTestExpr) ? 1 : 0, false; });
    return count;
}

Node* with_case_subject(const Node* node, Node* subject) {
    if (IsA(node, CaseTestExpr)) return subject;
    return with_children(node, [&](const Node* child) { return with_case_subject(child, subject); });
}

class Splitter {
public:
    Splitter(PlanBuilder& builder, std::span<Branch* const> branches) : builder_(builder), branches_(branches) {}

    // `guard` is a list of conditions, all of which must be true.
    Node* split(Node* node, const List* guard) {
        const char* reason = builder_.refusal() == nullptr ? why_not_a_term(node) : nullptr;
        if (reason == nullptr) return node;
        if (names_a_limit(reason) || !reads_columns(node) || IsA(node, Var)) return builder_.refuse(reason), node;
        if (is_andclause(node) || is_orclause(node)) {
            auto* logic = make<BoolExpr>(*as<BoolExpr>(node));
            logic->args = split_in_turn(logic->args, guard, [&](Node* earlier) {
                return truth_test(earlier, logic->boolop == AND_EXPR ? IS_NOT_FALSE : IS_NOT_TRUE);
            });
            return as<Node>(logic);
        }
        if (IsA(node, CoalesceExpr)) {
            auto* choice = make<CoalesceExpr>(*as<CoalesceExpr>(node));
            choice->args = split_in_turn(choice->args, guard, [](Node* earlier) { return null_test(earlier); });
            return as<Node>(choice);
        }
        if (IsA(node, CaseExpr)) return split_case(as<CaseExpr>(node), guard);
        if (IsA(node, FuncExpr) && takes_zone_name(as<FuncExpr>(node)))
            node = with_zone_table(as<FuncExpr>(node), guard);
        if (has_plain_operands(node) && is_term_of_operands(node))
            return with_operands(node, [&](Node* operand) { return split(operand, guard); });
        return call(node, guard, false);
    }

private:
    // `goes_on(operand)` is whether the next is evaluated.
    List* split_in_turn(const List* operands, const List* guard, const auto& goes_on) {
        List* results = NIL;
        List* own_guard = list_copy(guard);
        for (Node* operand : each(operands)) {
            results = lappend(results, split(operand, own_guard));
            own_guard = lappend(own_guard, goes_on(each(results).back()));
        }
        return results;
    }

    Node* split_case(const CaseExpr* original, const List* guard) {
        const auto is_tangled = [](const CaseWhen* branch) { return count_case_subjects(as<Node>(branch->expr)) > 1; };
        if (original->arg != nullptr && std::ranges::any_of(each<CaseWhen>(original->args), is_tangled))
            return call(as<Node>(original), guard, false);
        Node* subject = original->arg != nullptr ? split(as<Node>(original->arg), guard) : nullptr;
        auto* choice = make<CaseExpr>(*original);
        choice->arg = nullptr;
        choice->args = NIL;
        List* own_guard = list_copy(guard);
        for (const CaseWhen* branch : each<CaseWhen>(original->args)) {
            Node* test = as<Node>(branch->expr);
            test = split(subject != nullptr ? with_case_subject(test, subject) : test, own_guard);
            auto* copy = make<CaseWhen>(*branch);
            copy->expr = as<Expr>(test);
            own_guard = lappend(own_guard, test);
            copy->result = as<Expr>(split(as<Node>(branch->result), own_guard));
            each(own_guard).back() = truth_test(test, IS_NOT_TRUE);
            choice->args = lappend(choice->args, copy);
        }
        choice->defresult = as<Expr>(split(as<Node>(original->defresult), own_guard));
        return as<Node>(choice);
    }

    // With few zones and many times, the host makes a table of each zone and the device does the rest.
    Node* with_zone_table(FuncExpr* original, const List* guard) {
        const int index = zone_argument_of(original);
        Node* zone = each(original->args)[index];
        if (!reads_columns(zone) || exprType(zone) == BYTEAOID) return as<Node>(original);
        auto* changed = make<FuncExpr>(*original);
        changed->args = list_copy(original->args);
        each(changed->args)[index] = variable_like(1, PlanBuilder::label(BYTEAOID, InvalidOid, "zone"));
        if (!is_term_of_operands(as<Node>(changed))) return as<Node>(original);
        each(changed->args)[index] = call(split(zone, guard), NIL, true);
        return as<Node>(changed);
    }

    // The device computes what it can of the inputs, which leaves fewer distinct ones.
    Node* with_inputs(Branch& branch, Node* node) {
        if (why_not_a_term(node) == nullptr) return builder_.column_of(branch, node);
        return has_plain_operands(node)
                   ? with_operands(node, [&](Node* operand) { return with_inputs(branch, operand); })
                   : node;
    }

    Node* call(Node* node, const List* conditions, bool is_zone) {
        Node* guard = conditions != NIL ? as<Node>(make_ands_explicit(list_copy(conditions))) : nullptr;
        const Bitmapset* read = add_columns_of(add_columns_of(nullptr, node), guard);
        const auto has_inputs = [&](const Branch* one) { return bms_is_subset(read, builder_.columns_of(*one->node)); };
        const auto found = std::ranges::find_if(branches_, has_inputs);
        if (found == branches_.end()) builder_.refuse("a host call in the condition of a join reads both of its sides");
        const auto is_unfit = [](Node* part) {
            return check_functions_in_node(
                part, [](Oid function, void*) { return shows_storage(function); }, nullptr);
        };
        if (contain_volatile_functions(node) || expression_returns_set(node) || get_typlen(exprType(node)) < -1 ||
            any_node(node, [&](const Node* part) { return is_unfit(as<Node>(part)); }))
            builder_.refuse(why_not_a_term(node));
        if (builder_.refusal() != nullptr) return node;
        Branch& branch = **found;
        if (Node* earlier = guard == nullptr && !is_zone ? builder_.earlier_call(branch, node) : nullptr)
            return earlier;
        return builder_.host_call(branch, node, {0, with_inputs(branch, node), guard, is_zone});
    }

    PlanBuilder& builder_;
    std::span<Branch* const> branches_;
};

}  // namespace

Node* split_host_calls(PlanBuilder& builder, std::span<Branch* const> branches, Node* expression, Node* guard) {
    return Splitter(builder, branches).split(expression, guard != nullptr ? lappend(NIL, guard) : NIL);
}

}  // namespace pg_gpu
