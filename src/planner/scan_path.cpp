#include "src/planner/scan_path.h"

#include "src/admin/settings.h"
#include "src/admin/shared_state.h"
#include "src/executor/scan_node.h"
#include "src/planner/explanation.h"
#include "src/planner/extension.h"
#include "src/planner/scan_cost.h"

extern "C" {
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "jit/jit.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/rel.h"
}

namespace pg_gpu {
namespace {

// Below this, a scan is over before a device could answer.
constexpr BlockNumber kMinimumPages = 64;

set_rel_pathlist_hook_type next_pathlist_hook = nullptr;
planner_hook_type next_planner_hook = nullptr;

// Of the plan that is being made.
Cost offloaded_cost = 0;

Plan* make_plan(PlannerInfo* root, RelOptInfo* table, CustomPath* path, List* targets, List* clauses,
                List* /*children*/) {
    if (Explanation* explanation = Explanation::current()) explanation->note_scan(table);
    const ClauseSplit split(root, table, clauses);
    CustomScan* scan = makeNode(CustomScan);
    scan->scan.plan.targetlist = targets;
    scan->scan.scanrelid = table->relid;
    scan->flags = path->flags;
    scan->methods = &kScanPlanMethods;
    scan->custom_exprs = split.all;
    ScanPlan plan = ScanPlan::from_nodes(as<List>(lsecond(path->custom_private)));
    plan.clauses = split.placements;
    scan->custom_private = plan.to_nodes();
    offloaded_cost += floatVal(linitial(path->custom_private));
    return &scan->scan.plan;
}

const CustomPathMethods kPathMethods = {"GpuScan", make_plan, nullptr};

Path* make_path(RelOptInfo* table, const ScanCost& cost, int workers) {
    CustomPath* custom = makeNode(CustomPath);
    Path& path = custom->path;
    path.pathtype = T_CustomScan;
    path.parent = table;
    path.pathtarget = table->reltarget;
    path.parallel_aware = workers > 0;
    path.parallel_safe = table->consider_parallel;
    path.parallel_workers = workers;
    cost.apply_to(path);
    custom->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
    custom->custom_private =
        lappend(lappend(NIL, makeFloat(psprintf("%f", cost.offloaded(path)))), cost.plan().to_nodes());
    custom->methods = &kPathMethods;
    return &path;
}

// Null if a GpuScan can take the place of this table's scan.
const char* why_not_scannable(const RelOptInfo* table, const RangeTblEntry* entry) {
    if (entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_MATVIEW) return "it is not an ordinary table";
    if (entry->tablesample != nullptr) return "the scan has TABLESAMPLE";
    if (IsCatalogRelationOid(entry->relid)) return "the table is a system catalog";
    if (!bms_is_empty(table->lateral_relids)) return "the scan has a lateral reference";
    for (const RestrictInfo* clause : each<RestrictInfo>(table->baserestrictinfo)) {
        if (IsA(clause->clause, CurrentOfExpr)) return "the scan has CURRENT OF";
    }
    Relation relation = table_open(entry->relid, NoLock);
    const bool is_heap = relation->rd_rel->relam == HEAP_TABLE_AM_OID;
    table_close(relation, NoLock);
    return is_heap ? nullptr : "the table's access method is not heap";
}

const char* why_not_cheapest(const RelOptInfo* table) {
    for (const Path* path : each<Path>(table->pathlist)) {
        if (IsA(path, TidPath) || IsA(path, TidRangePath)) return "a scan by ctid is cheaper";
        if (IsA(path, IndexPath) || IsA(path, BitmapHeapPath)) return "an index is cheaper";
    }
    return table->pages < 16 * kMinimumPages ? "the table is too small to gain from a device"
                                             : "a sequential scan is cheaper, since too few rows would be filtered out";
}

// Whether an index already does better than any scan of the whole table could. It spares short queries the rest.
bool has_cheap_path(const PlannerInfo* root, const RelOptInfo* table) {
    const bool is_partition = table->reloptkind == RELOPT_OTHER_MEMBER_REL && is_in_large_tree(root, table);
    const Cost cheap = (is_partition ? kMinimumPages / 8 : kMinimumPages) * seq_page_cost;
    return std::any_of(each<Path>(table->pathlist).begin(), each<Path>(table->pathlist).end(),
                       [&](const Path* path) { return path->param_info == nullptr && path->total_cost < cheap; });
}

// Returns why it does not, or null if it does.
const char* offer_scan(PlannerInfo* root, RelOptInfo* table, const RangeTblEntry* entry) {
    if (!settings.enabled) return "pg_gpu.enabled is off";
    if (!enable_seqscan) return "enable_seqscan is off";
    if (!settings.force && has_cheap_path(root, table)) return why_not_cheapest(table);
    if (!settings.force && !queue().any_device(DeviceState::kReady)) return "no device is ready";
    if (const char* reason = why_not_scannable(table, entry)) return reason;
    if (!extension_is_installed()) return "the database does not have the extension";

    const ClauseSplit split(root, table, in_evaluation_order(root, table));
    if (split.device == NIL) return "no clause can run on the device";
    const ScanCost cost(root, table, split);
    if (settings.force) table->pathlist = table->partial_pathlist = NIL;
    add_path(table, make_path(table, cost, 0));
    if (table->consider_parallel) {
        const int workers = compute_parallel_worker(table, table->pages, -1, max_parallel_workers_per_gather);
        if (workers > 0) add_partial_path(table, make_path(table, cost, workers));
    }
    return nullptr;
}

void add_paths(PlannerInfo* root, RelOptInfo* table, Index index, RangeTblEntry* entry) {
    if (next_pathlist_hook != nullptr) next_pathlist_hook(root, table, index, entry);
    if (entry->rtekind != RTE_RELATION || entry->inh || table->baserestrictinfo == NIL || IS_DUMMY_REL(table)) return;
    const char* reason = offer_scan(root, table, entry);
    if (Explanation* explanation = Explanation::current()) {
        const char* obstacle = why_not_scannable(table, entry);
        explanation->note_table(root, table,
                                obstacle != nullptr ? obstacle
                                : reason != nullptr ? reason
                                                    : why_not_cheapest(table),
                                obstacle == nullptr);
    }
}

// PostgreSQL compiles a plan's expressions if the plan is costly. Work that a device does must not count towards
// that, or compiling would take longer than the query.
void discount_for_jit(PlannedStmt& statement) {
    const Cost cost = statement.planTree->total_cost - offloaded_cost;
    if (cost <= jit_above_cost) statement.jitFlags = PGJIT_NONE;
    if (cost <= jit_optimize_above_cost) statement.jitFlags &= ~PGJIT_OPT3;
    if (cost <= jit_inline_above_cost) statement.jitFlags &= ~PGJIT_INLINE;
}

PlannedStmt* plan(Query* query, const char* text, int options, ParamListInfo parameters) {
    const Cost outer = std::exchange(offloaded_cost, 0);
    Explanation* outer_explanation = Explanation::begin_planning(query);
    PlannedStmt* statement =
        (next_planner_hook != nullptr ? next_planner_hook : standard_planner)(query, text, options, parameters);
    if (offloaded_cost > 0) discount_for_jit(*statement);
    offloaded_cost = outer;
    Explanation::end_planning(outer_explanation);
    return statement;
}

}  // namespace

void install_planner_hooks() {
    next_pathlist_hook = std::exchange(set_rel_pathlist_hook, add_paths);
    next_planner_hook = std::exchange(planner_hook, plan);
}

}  // namespace pg_gpu
