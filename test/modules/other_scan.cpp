// Another extension, which keeps rows outside the heap. Whatever is stored in a table named "outside", of one integer
// column, its scan returns the numbers from 1 to 1,000.
#include "src/server.h"

extern "C" {
#include "executor/executor.h"
#include "nodes/extensible.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
}

namespace {

constexpr int32 kRows = 1000;

struct State {
    CustomScanState custom;
    int32 last;
};

TupleTableSlot* next_row(ScanState* node) {
    TupleTableSlot* slot = ExecClearTuple(node->ss_ScanTupleSlot);
    int32& last = pg_gpu::as<State>(node)->last;
    if (last == kRows) return slot;
    slot->tts_values[0] = Int32GetDatum(++last);
    slot->tts_isnull[0] = false;
    return ExecStoreVirtualTuple(slot);
}

Node* make_state(CustomScan* /*plan*/) {
    static const CustomExecMethods methods = [] {
        CustomExecMethods some{};
        some.CustomName = "OtherScan";
        some.BeginCustomScan = [](CustomScanState* /*node*/, EState* /*estate*/, int /*flags*/) {};
        some.ExecCustomScan = [](CustomScanState* node) { return ExecScan(&node->ss, next_row, nullptr); };
        some.EndCustomScan = [](CustomScanState* /*node*/) {};
        some.ReScanCustomScan = [](CustomScanState* node) { pg_gpu::as<State>(node)->last = 0; };
        return some;
    }();
    auto* state = pg_gpu::make<State>();
    NodeSetTag(state, T_CustomScanState);
    state->custom.methods = &methods;
    return pg_gpu::as<Node>(state);
}

Plan* make_plan(PlannerInfo* /*root*/, RelOptInfo* table, CustomPath* /*path*/, List* targets, List* clauses,
                List* /*children*/) {
    static const CustomScanMethods methods = {"OtherScan", make_state};
    CustomScan* plan = makeNode(CustomScan);
    plan->scan.scanrelid = table->relid;
    plan->scan.plan.targetlist = targets;
    plan->scan.plan.qual = extract_actual_clauses(clauses, false);
    plan->methods = &methods;
    return &plan->scan.plan;
}

set_rel_pathlist_hook_type next_hook = nullptr;

void replace_paths(PlannerInfo* root, RelOptInfo* table, Index index, RangeTblEntry* entry) {
    static const CustomPathMethods methods = {"OtherScan", make_plan, nullptr};
    if (next_hook != nullptr) next_hook(root, table, index, entry);
    if (entry->rtekind != RTE_RELATION || std::string_view(get_rel_name(entry->relid)) != "outside") return;
    CustomPath* custom = makeNode(CustomPath);
    custom->path = *create_seqscan_path(root, table, nullptr, 0);
    NodeSetTag(custom, T_CustomPath);
    custom->path.pathtype = T_CustomScan;
    custom->path.parallel_safe = false;
    custom->methods = &methods;
    table->pathlist = table->partial_pathlist = NIL;
    add_path(table, &custom->path);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
PG_MODULE_MAGIC;

void _PG_init() { next_hook = std::exchange(set_rel_pathlist_hook, replace_paths); }
}
#pragma GCC visibility pop
