#include "src/planner/custom_path.h"

#include "src/executor/aggregator.h"
#include "src/executor/replanning.h"
#include "src/executor/scan_node.h"
#include "src/node_walk.h"
#include "src/planner/brin_path.h"
#include "src/planner/explanation.h"
#include "src/planner/path_walk.h"
#include "src/planner/scan_policy.h"
#include "src/planner/statement.h"
#include "src/queue/doorbell.h"
#include "src/runtime/extension.h"
#include "src/runtime/settings.h"

extern "C" {
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/rel.h"
}

namespace pg_gpu {
namespace {

// What a path keeps for its plan. Most paths are discarded, so this is not turned into nodes until then.
struct PathDetails {
    ScanPlan plan;
    Cost offloaded;
    List* finish_expressions;
};

// A path is never deep-copied or sent to a worker, so a node can hold the address.
List* as_private(const PathDetails* details) {
    return lappend(NIL, makeConst(INTERNALOID, -1, InvalidOid, sizeof(Datum), PointerGetDatum(details), false, true));
}

const PathDetails& details_of(const CustomPath& path) {
    return *reinterpret_cast<const PathDetails*>(DatumGetPointer(each<Const>(path.custom_private).front()->constvalue));
}

void describe_aggregate(CustomScan& scan, const PathTarget& target, List* clauses) {
    scan.methods = &kAggregatePlanMethods;
    const auto add = [&](Expr* expression, bool has_clauses) {
        const auto number = static_cast<AttrNumber>(list_length(scan.custom_scan_tlist) + 1);
        scan.custom_scan_tlist =
            lappend(scan.custom_scan_tlist, makeTargetEntry(expression, number, nullptr, has_clauses));
    };
    for (Expr* output : each<Expr>(target.exprs)) add(output, false);
    // Each entry is a column of the node's tuples, and a tuple can have only so many.
    add(make_andclause(clauses), true);
    // The planner looks for a node's parameters in custom_exprs, but not in custom_scan_tlist.
    any_node(as<Node>(scan.custom_scan_tlist), [&](const Node* node) {
        if (IsA(node, Param)) scan.custom_exprs = lappend(scan.custom_exprs, as<Node>(node));
        return false;
    });
}

Plan* make_plan(PlannerInfo* root, RelOptInfo* table, CustomPath* path, List* targets, List* clauses, List* children) {
    if (Explanation* explanation = Explanation::current()) explanation->note_scan(table);
    const PathDetails& details = details_of(*path);
    const ClauseSplit split(root, table, clauses, {});
    ScanPlan plan = details.plan;
    plan.clauses = split.placements;
    plan.has_side_effects = has_side_effects(root);
    statement_state.offloaded_cost += details.offloaded;

    CustomScan* scan = makeNode(CustomScan);
    scan->scan.plan.targetlist = targets;
    scan->scan.scanrelid = table->relid;
    scan->flags = path->flags;
    scan->custom_private = plan.to_nodes();
    for (Plan* child : each<Plan>(children)) scan->custom_plans = lappend(scan->custom_plans, brin_child_plan(child));
    if (plan.finish == ScanPlan::kGroups) {
        describe_aggregate(*scan, *path->path.pathtarget, split.all);
    } else {
        scan->methods = &kScanPlanMethods;
        scan->custom_exprs = list_concat(split.all, details.finish_expressions);
    }
    return &scan->scan.plan;
}

const CustomPathMethods kPathMethods = {"GpuScan", make_plan, nullptr};

Path* make_path(RelOptInfo* table, const Finish& finish, const ScanEstimate& scan, const Prices& prices, List* children,
                int workers) {
    CustomPath* custom = makeNode(CustomPath);
    Path& path = custom->path;
    path.pathtype = T_CustomScan;
    path.parent = table;
    path.pathtarget = finish.target != nullptr ? finish.target : table->reltarget;
    path.parallel_aware = workers > 0;
    path.parallel_safe = table->consider_parallel && finish.is_parallel_safe;
    path.parallel_workers = workers;
    const PathCost cost = price_scan(scan, prices, workers);
    path.rows = clamp_row_est(cost.rows);
    path.startup_cost = cost.startup;
    path.total_cost = cost.total;
    if (finish.kind != ScanPlan::kGroups)
        custom->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
    custom->custom_private = as_private(make<PathDetails>(PathDetails{scan.plan, cost.offloaded, finish.expressions}));
    custom->custom_paths = children;
    custom->methods = &kPathMethods;
    return &path;
}

// The processes of a resident scan are always busy, and the service's threads need cores beside them.
int most_workers(const ScanPlan& plan) {
    if (plan.resident_share <= 0.5 || !can_spare_a_core()) return max_parallel_workers_per_gather;
    static const int processes = static_cast<int>(available_cores() * 3 / 4);
    return std::min(max_parallel_workers_per_gather, processes - 1);
}

// Calls `visit` with each table of the tree that has rows of its own. Stops, and returns false, when it does.
template <class Visit>
bool for_each_leaf(PlannerInfo* root, RelOptInfo* table, const Finish& finish, const Visit& visit) {
    const RangeTblEntry* entry = planner_rt_fetch(table->relid, root);
    if (IS_DUMMY_REL(table)) return true;
    if (entry->rtekind != RTE_RELATION) return false;
    if (!entry->inh) return why_not_scannable(table, entry) == nullptr && visit(table, finish);
    for (AppendRelInfo* link : each<AppendRelInfo>(root->append_rel_list)) {
        if (link->parent_relid != table->relid) continue;
        if (!for_each_leaf(root, root->simple_rel_array[link->child_relid], finish.for_child(root, link), visit))
            return false;
    }
    return true;
}

Path* append(PlannerInfo* root, RelOptInfo* top, const Finish& finish, List* whole, List* partial, int workers) {
    const bool is_aware = workers > 0 && enable_parallel_append;
    Path* path = &create_append_path(root, top, whole, partial, NIL, nullptr, workers, is_aware, -1)->path;
    if (finish.target != nullptr) path->pathtarget = finish.target;
    return path;
}

// An extension that plans its own scan may keep rows outside the heap, as in compressed form.
bool is_foreign_custom_path(const Path* path) {
    path = without_projection(path);
    return IsA(path, CustomPath) && !is_gpu_path(path);
}

// Merging a group costs the host more than adding a row to one does. So does a row whose group found no room.
bool has_too_many_groups(PlannerInfo* root, const RelOptInfo* table, const Finish& finish) {
    constexpr double kFewGroups = 10000;
    constexpr double kMostGroupsPerRow = 0.75;
    const double groups = std::min(finish.groups, table->rows);
    if (finish.kind != ScanPlan::kGroups || settings.force || groups <= kFewGroups) return false;
    if (groups <= Aggregator::most_groups(AggregateLayout(finish.target->exprs)))
        return groups > kMostGroupsPerRow * table->rows;
    Explanation::note_refusal(root, table, finish.kind, limits::kGroupBytes.refusal);
    return true;
}

}  // namespace

bool is_gpu_path(const Path* path) { return IsA(path, CustomPath) && as<CustomPath>(path)->methods == &kPathMethods; }

const char* why_not_scannable(const RelOptInfo* table, const RangeTblEntry* entry) {
    if (entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_MATVIEW) return "it is not an ordinary table";
    if (entry->tablesample != nullptr) return "the scan has TABLESAMPLE";
    if (IsCatalogRelationOid(entry->relid)) return "the table is a system catalog";
    if (!bms_is_empty(table->lateral_relids)) return "the scan has a lateral reference";
    for (const RestrictInfo* clause : each<RestrictInfo>(table->baserestrictinfo)) {
        if (IsA(clause->clause, CurrentOfExpr)) return "the scan has CURRENT OF";
    }
    const std::span<Path*> paths = each<Path>(table->pathlist);
    if (std::any_of(paths.begin(), paths.end(), is_foreign_custom_path)) return "another extension scans the table";
    Relation relation = table_open(entry->relid, NoLock);
    const bool is_heap = relation->rd_rel->relam == HEAP_TABLE_AM_OID;
    table_close(relation, NoLock);
    return is_heap ? nullptr : "the table's access method is not heap";
}

const char* why_not_offloading() {
    if (!settings.enabled) return "pg_gpu.enabled is off";
    if (is_planning_for_device()) return "the plan is for a whole query";
    if (!enable_seqscan) return "enable_seqscan is off";
    if (!settings.force && !may_plan_on_device()) return "no device is ready";
    return extension_is_installed() ? nullptr : "the database does not have the extension";
}

ScanPaths table_paths(PlannerInfo* root, RelOptInfo* table, const Finish& finish) {
    if (has_too_many_groups(root, table, finish)) return {};
    statement_state.join_filter_scans += finish.kind == ScanPlan::kJoinFilter ? 1 : 0;
    const ClauseSplit split(root, table, in_evaluation_order(root, table), finish);
    Explanation::note_refusal(root, table, finish.kind, split.finish_refusal);
    if (finish.kind == ScanPlan::kRows ? split.device == NIL : split.finish_refusal != nullptr) return {};
    IndexPath* index = find_brin_path(table);
    List* children = index != nullptr ? lappend(NIL, brin_child_path(root, table, index)) : NIL;
    const Prices prices = current_prices(table);
    const ScanEstimate scan = estimate_scan(root, table, split, finish, index, prices);
    Path* whole = make_path(table, finish, scan, prices, children, 0);
    const double pages = scan.pages * scan.visited_share;
    const int workers = whole->parallel_safe ? compute_parallel_worker(table, pages, -1, most_workers(scan.plan)) : 0;
    return {whole, workers > 0 ? make_path(table, finish, scan, prices, children, workers) : nullptr};
}

ScanPaths tree_paths(PlannerInfo* root, RelOptInfo* top, const Finish& finish) {
    if (top->reloptkind != RELOPT_BASEREL) return {};
    Vector<ScanPaths> leaves;
    const bool all_scannable = for_each_leaf(root, top, finish, [&](RelOptInfo* table, const Finish& own) {
        return leaves.emplace_back(table_paths(root, table, own)).whole != nullptr;
    });
    if (!all_scannable || leaves.empty()) return {};
    if (!planner_rt_fetch(top->relid, root)->inh) return leaves.front();

    List* whole = NIL;
    List* partial = NIL;
    int workers = bit_length(uint64_t{leaves.size()});
    for (const ScanPaths& leaf : leaves) {
        whole = lappend(whole, leaf.whole);
        if (leaf.partial == nullptr) continue;
        partial = lappend(partial, leaf.partial);
        workers = std::max(workers, leaf.partial->parallel_workers);
    }
    workers = std::min(workers, max_parallel_workers_per_gather);
    const bool is_parallel = top->consider_parallel && workers > 0 && list_length(partial) == list_length(whole);
    return {append(root, top, finish, whole, NIL, 0),
            is_parallel ? append(root, top, finish, NIL, partial, workers) : nullptr};
}

}  // namespace pg_gpu
