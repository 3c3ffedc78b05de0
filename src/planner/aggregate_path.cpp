#include "src/planner/aggregate_path.h"

#include "src/compiler/aggregates.h"
#include "src/executor/group_sorter.h"
#include "src/node_walk.h"
#include "src/planner/clause_split.h"
#include "src/planner/custom_path.h"
#include "src/planner/explanation.h"
#include "src/planner/group_estimate.h"
#include "src/planner/scan_path.h"
#include "src/planner/statement.h"
#include "src/runtime/settings.h"

extern "C" {
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "utils/selfuncs.h"
}

namespace pg_gpu {
namespace {

create_upper_paths_hook_type next_hook = nullptr;

// What PostgreSQL does with the device's rows.
struct Finalizer {
    enum Input : uint8_t { kHashed, kSorted, kTogether };

    AggSplit split;
    List* clauses;
    List* having;
    Input input;

    [[nodiscard]] bool uses_hash_table() const { return input == kHashed && clauses != NIL; }
    [[nodiscard]] AggClauseCosts costs(PlannerInfo* root) const {
        AggClauseCosts costs{};
        if (root->parse->hasAggs) get_agg_clause_costs(root, split, &costs);
        return costs;
    }
};

Path* finalize(PlannerInfo* root, const RelOptInfo* input, RelOptInfo* output, Path* path, const Finalizer& finalizer,
               PathTarget* target) {
    const AggClauseCosts costs = finalizer.costs(root);
    if (finalizer.input == Finalizer::kSorted && root->group_pathkeys != NIL)
        path = &create_sort_path(root, output, path, root->group_pathkeys, -1)->path;
    const bool is_grouped = finalizer.clauses != NIL || root->parse->groupClause != NIL;
    const AggStrategy strategy = !is_grouped ? AGG_PLAIN : finalizer.uses_hash_table() ? AGG_HASHED : AGG_SORTED;
    const double groups =
        estimate_groups(root, get_sortgrouplist_exprs(finalizer.clauses, root->processed_tlist), input->rows);
    return &create_agg_path(root, output, path, target, strategy, finalizer.split, finalizer.clauses, finalizer.having,
                            &costs, groups)
                ->path;
}

// Whether the device's keys are just the query's, and tell groups apart exactly as they do.
bool has_exact_keys(const PathTarget& target, const AggregateLayout& layout, List* clauses) {
    for (int i = 0; i < list_length(target.exprs); ++i) {
        const Node* output = each(target.exprs)[i];
        if (IsA(output, Aggref)) {
            const PartialColumn& column = layout.columns[i];
            if (column.form == PartialColumn::kValue && layout.inputs[column.input].kind < GroupInput::kPresence)
                return false;
            continue;
        }
        const SortGroupClause* clause = get_sortgroupref_clause_noerr(get_pathtarget_sortgroupref(&target, i), clauses);
        if (clause == nullptr || !GroupSorter::can_sort(output, clause->eqop)) return false;
    }
    return true;
}

// Where one chunk should give each group once, a hash table that goes to disk would have nothing to merge.
bool hashing_is_wasted(PlannerInfo* root, Path* scan, const Finalizer& finalizer, double groups) {
    if (!finalizer.uses_hash_table() || !IsA(scan, CustomPath) || scan->rows > clamp_row_est(groups)) return false;
    const AggClauseCosts costs = finalizer.costs(root);
    return estimate_hashagg_tablesize(root, scan, &costs, groups) > static_cast<double>(get_hash_memory_limit());
}

void offer(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output, PathTarget* device_target,
           const Finalizer& finalizer, PathTarget* target) {
    const bool can_group = finalizer.input == Finalizer::kSorted ? grouping_is_sortable(finalizer.clauses)
                                                                 : grouping_is_hashable(finalizer.clauses);
    const AggregateLayout layout(device_target->exprs);
    Explanation::note_refusal(root, input, ScanPlan::kGroups, layout.refusal);
    if (!can_group || layout.refusal != nullptr || device_target->exprs == NIL) return;
    List* keys = NIL;
    for (const AggregateInput& one : layout.inputs) {
        if (one.kind < GroupInput::kPresence) keys = lappend(keys, one.expression);
        // Such a key would be taken for the parameter that custom_exprs lists.
        if (IsA(one.expression, Param) && one.kind < GroupInput::kPresence) return;
    }
    Finish finish{.kind = ScanPlan::kGroups,
                  .is_parallel_safe = output->consider_parallel,
                  .target = device_target,
                  .groups = estimate_groups(root, keys, input->rows)};
    const ScanPaths paths = tree_paths(root, input, finish);
    if (paths.whole == nullptr) return;
    if (settings.force) output->pathlist = output->partial_pathlist = NIL;
    if (hashing_is_wasted(root, paths.whole, finalizer, finish.groups) &&
        has_exact_keys(*device_target, layout, finalizer.clauses)) {
        finish.keeps_groups_together = true;
        const Finalizer together{finalizer.split, finalizer.clauses, finalizer.having, Finalizer::kTogether};
        add_path(output, finalize(root, input, output, tree_paths(root, input, finish).whole, together, target));
    } else {
        add_path(output, finalize(root, input, output, paths.whole, finalizer, target));
    }
    if (paths.partial == nullptr) return;
    double rows = paths.partial->rows * paths.partial->parallel_workers;
    Path* gather = &create_gather_path(root, output, paths.partial, device_target, nullptr, &rows)->path;
    add_path(output, finalize(root, input, output, gather, finalizer, target));
}

// A copy with NULL in the place of each key, so that a column is left only where it is needed by itself.
Node* without_keys(const Node* expression, const List* keys) {
    if (list_member(keys, expression)) return as<Node>(makeNullConst(BOOLOID, -1, InvalidOid));
    if (IsA(expression, Aggref) || IsA(expression, PlaceHolderVar)) return as<Node>(expression);
    return with_children(expression, [&](const Node* child) { return without_keys(child, keys); });
}

// The grouping expressions, then the aggregates in their partial form and any other columns that are used above.
PathTarget* partial_target(PlannerInfo* root, const PathTarget& final_target, const Finalizer& finalizer) {
    PathTarget* target = create_empty_pathtarget();
    List* others = list_copy(finalizer.having);
    for (int i = 0; i < list_length(final_target.exprs); ++i) {
        Expr* expression = each<Expr>(final_target.exprs)[i];
        const Index reference = get_pathtarget_sortgroupref(&final_target, i);
        if (reference != 0 && get_sortgroupref_clause_noerr(reference, finalizer.clauses) != nullptr) {
            add_column_to_pathtarget(target, expression, reference);
        } else {
            others = lappend(others, expression);
        }
    }
    if (others != NIL) others = as<List>(without_keys(as<Node>(others), target->exprs));
    for (Node* needed : each(pull_var_clause(
             as<Node>(others), PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS))) {
        if (IsA(needed, Aggref))
            mark_partial_aggref(as<Aggref>(needed = as<Node>(copyObjectImpl(needed))), AGGSPLIT_INITIAL_SERIAL);
        add_new_column_to_pathtarget(target, as<Expr>(needed));
    }
    return set_pathtarget_cost_width(root, target);
}

// Whether no aggregate's result would change if a row came twice.
bool ignores_duplicates(const PlannerInfo* root, const List* expressions) {
    return !may_be_volatile(root, as<Node>(expressions)) && !any_node(as<Node>(expressions), [](const Node* node) {
        if (!IsA(node, Aggref) || as<Aggref>(node)->aggdistinct != NIL) return false;
        const AggregateLayout layout(lappend(NIL, as<Node>(node)));
        return layout.refusal != nullptr || layout.columns[0].form != PartialColumn::kValue;
    });
}

void offer_grouping(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output, const GroupPathExtraData& extra) {
#if PG_VERSION_NUM >= 160000
    List* clauses = root->processed_groupClause;
#else
    List* clauses = root->parse->groupClause;
#endif
    List* having = as<List>(extra.havingQual);
    if (root->parse->groupingSets != NIL || (!root->parse->hasAggs && root->parse->groupClause == NIL)) return;
    // Listing the partial aggregates takes time for each pair of them.
    if (!limits::kGroupOutputs.allows(list_length(clauses) + list_length(root->agginfos)))
        return Explanation::note_refusal(root, input, ScanPlan::kGroups, limits::kGroupOutputs.refusal);
    if (!root->hasNonPartialAggs && !root->hasNonSerialAggs) {
        const Finalizer finalizer{root->parse->hasAggs ? AGGSPLIT_FINAL_DESERIAL : AGGSPLIT_SIMPLE, clauses, having,
                                  Finalizer::kHashed};
        offer(root, input, output, partial_target(root, *output->reltarget, finalizer), finalizer, output->reltarget);
    } else if (ignores_duplicates(root, list_concat_copy(output->reltarget->exprs, having))) {
        // count(DISTINCT) and the like: the device only takes duplicate rows away.
        offer(root, input, output, input->cheapest_total_path->pathtarget,
              {AGGSPLIT_SIMPLE, clauses, having, Finalizer::kSorted}, output->reltarget);
    }
}

void offer_distinct(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
#if PG_VERSION_NUM >= 160000
    List* clauses = root->processed_distinctClause;
#else
    List* clauses = root->parse->distinctClause;
#endif
    PathTarget* target = input->cheapest_total_path->pathtarget;
    if (root->parse->hasDistinctOn || clauses == NIL) return;
    offer(root, input, output, target, {AGGSPLIT_SIMPLE, clauses, NIL, Finalizer::kHashed}, target);
}

EVERY_QUERY void add_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input, RelOptInfo* output,
                           void* extra) {
    if (next_hook != nullptr) next_hook(root, stage, input, output, extra);
    if ((stage != UPPERREL_GROUP_AGG && stage != UPPERREL_DISTINCT) || input->reloptkind != RELOPT_BASEREL ||
        input->rtekind != RTE_RELATION || root->parse->hasTargetSRFs || !settings.enable_aggregate ||
        is_small_or_indexed(root, input) || why_not_offloading() != nullptr) {
        return;
    }
    if (stage == UPPERREL_DISTINCT) return offer_distinct(root, input, output);
    offer_grouping(root, input, output, *static_cast<GroupPathExtraData*>(extra));
}

}  // namespace

void install_aggregate_hook() { next_hook = std::exchange(create_upper_paths_hook, add_paths); }

}  // namespace pg_gpu
