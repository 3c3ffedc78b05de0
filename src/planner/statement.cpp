#include "src/planner/statement.h"

#include "src/node_walk.h"

extern "C" {
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
}

namespace pg_gpu {

StatementState statement_state;
const Query* query_for_device = nullptr;

StatementState& state_of(const PlannerInfo* root) {
    StatementState& state = statement_state;
    if (state.examined != root->glob)
        state = {state.offloaded_cost, state.has_scan, state.is_for_device, state.text, state.has_had_setback,
                 state.query,          state.offers,   root->glob,          {}};
    return state;
}

namespace {

// A write may fire triggers. An aggregate's declaration does not cover its functions, nor a domain's its constraints.
bool may_have_side_effects(Node* node, void* /*context*/) {
    if (node == nullptr) return false;
    if (IsA(node, Query)) {
        return as<Query>(node)->commandType != CMD_SELECT ||
               query_tree_walker(as<Query>(node), node_callback(may_have_side_effects), nullptr, 0);
    }
    const auto is_volatile = [](Oid function, void* /*context*/) {
        return func_volatile(function) == PROVOLATILE_VOLATILE ||
               (function >= FirstGenbkiObjectId && get_func_prokind(function) != PROKIND_FUNCTION);
    };
    return IsA(node, CoerceToDomain) || check_functions_in_node(node, is_volatile, nullptr) ||
           expression_tree_walker(node, node_callback(may_have_side_effects), nullptr);
}

}  // namespace

bool may_have_side_effects(const Query* query) { return may_have_side_effects(as<Node>(query), nullptr); }

// A subquery is either still a part of the top query, or has been planned.
bool has_side_effects(const PlannerInfo* root) {
    std::optional<bool>& known = state_of(root).has_side_effects;
    if (known) return *known;
    while (root->parent_root != nullptr) root = root->parent_root;
    const auto has_any = [](const PlannerInfo* level) {
        return level != nullptr && may_have_side_effects(as<Node>(level->parse), nullptr);
    };
    return known.emplace(has_any(root) || std::ranges::any_of(each<PlannerInfo>(root->glob->subroots), has_any));
}

bool has_volatile_subquery(const PlannerInfo* root) {
    StatementState& state = state_of(root);
    const std::span<PlannerInfo*> subqueries = each<PlannerInfo>(root->glob->subroots);
    while (!state.has_volatile_subquery && state.quiet_subqueries < subqueries.size()) {
        const PlannerInfo* subquery = subqueries[state.quiet_subqueries];
        state.has_volatile_subquery = subquery != nullptr && contain_volatile_functions(as<Node>(subquery->parse));
        state.quiet_subqueries += state.has_volatile_subquery ? 0 : 1;
    }
    return state.has_volatile_subquery;
}

bool may_be_volatile(const PlannerInfo* root, const Node* expression) {
    return contain_volatile_functions(as<Node>(expression)) ||
           (contain_subplans(as<Node>(expression)) && has_volatile_subquery(root));
}

void add_miss(const PlannerInfo* root, const MissedTable& table) {
    StatementState& state = state_of(root);
    if (state.misses == nullptr) state.misses = make<Vector<MissedTable>>();
    state.misses->push_back(table);
}

}  // namespace pg_gpu
