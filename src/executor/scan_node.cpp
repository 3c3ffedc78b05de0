#include "src/executor/scan_node.h"

#include "src/executor/aggregator.h"
#include "src/executor/finishers.h"
#include "src/executor/group_sorter.h"
#include "src/executor/index_filter.h"
#include "src/executor/replanning.h"
#include "src/executor/scan_explain.h"
#include "src/node_walk.h"

extern "C" {
#include "executor/executor.h"
}

namespace pg_gpu {
namespace {

ExecutorStart_hook_type next_start_hook = nullptr;
uint64_t connectable_scans = 0;  // begun so far: partitions, and those that have something to do for a hash join

ScanNode& node_of(void* state) { return *static_cast<ScanNode*>(state); }
TableScan& scan_of(void* state) { return *node_of(state).scan; }

// Rows come as heap tuples, as bare values, or from EvalPlanQual in the table's own kind of slot.
void make_table_slot(ScanState& state, EState* executor) {
    ExecInitScanTupleSlot(executor, &state, RelationGetDescr(state.ss_currentRelation),
                          executor->es_epq_active != nullptr ? &TTSOpsBufferHeapTuple : &TTSOpsHeapTuple);
    state.ps.scanopsfixed = false;
    state.ss_ScanTupleSlot->tts_tableOid = RelationGetRelid(state.ss_currentRelation);
}

void begin_index(CustomScanState* state, EState* executor, int flags) {
    for (Plan* index : each<Plan>(as<CustomScan>(state->ss.ps.plan)->custom_plans)) {
        PlanState* child = ExecInitNode(index, executor, flags & ~(EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK));
        state->custom_ps = lappend(state->custom_ps, child);
        scan_of(state).filter_pages(make<IndexFilter>(&state->ss.ps, child));
    }
}

void begin_scan(CustomScanState* state, EState* executor, int flags) {
    ScanNode& node = node_of(state);
    PlanState* parent = &state->ss.ps;
    make_table_slot(state->ss, executor);
    parent->resultopsfixed = true;
    parent->resultops = &TTSOpsVirtual;
    ExecAssignScanProjectionInfo(&state->ss);

    const CustomScan& custom = *as<CustomScan>(parent->plan);
    const ScanPlan& plan = *make<ScanPlan>(ScanPlan::from_nodes(custom.custom_private));
    auto& qualifier = *make<Qualifier>(parent, each(custom.custom_exprs).first(plan.clauses.size()), plan);
    const std::span<Node*> rest = each(custom.custom_exprs).subspan(plan.clauses.size());
    if (plan.finish == ScanPlan::kTopRows)
        qualifier.finish_with(node.top_rows = make<TopRows>(qualifier, parent, plan, rest));
    if (plan.finish == ScanPlan::kJoinFilter)
        qualifier.finish_with(node.join_filter = make<JoinFilter>(qualifier, plan, rest[0]));
    if (node.join_filter != nullptr || plan.keeps_outputs || plan.is_partition) ++connectable_scans;
    node.scan = make<TableScan>(state->ss, plan, qualifier, parent->plan->targetlist);
    begin_index(state, executor, flags);
}

void begin_aggregate(CustomScanState* state, EState* executor, int flags) {
    ScanNode& node = node_of(state);
    PlanState* parent = &state->ss.ps;
    node.partial_slot = state->ss.ss_ScanTupleSlot;
    make_table_slot(state->ss, executor);

    const CustomScan& custom = *as<CustomScan>(parent->plan);
    const ScanPlan& plan = *make<ScanPlan>(ScanPlan::from_nodes(custom.custom_private));
    List* clauses = NIL;
    for (const TargetEntry* entry : each<TargetEntry>(custom.custom_scan_tlist)) {
        if (entry->resjunk) {
            clauses = as<BoolExpr>(entry->expr)->args;
        } else {
            node.outputs = lappend(node.outputs, entry->expr);
        }
    }
    auto& qualifier = *make<Qualifier>(parent, each(clauses), plan);
    qualifier.finish_with(node.aggregator = make<Aggregator>(qualifier, parent, node.outputs, plan.groups));
    if (plan.keeps_groups_together)
        node.sorter = make<GroupSorter>(executor, node.outputs, node.partial_slot->tts_tupleDescriptor);
    node.scan = make<TableScan>(state->ss, plan, qualifier, std::nullopt);
    begin_index(state, executor, flags);
    if (plan.is_partition) ++connectable_scans;
}

TupleTableSlot* execute_scan(CustomScanState* state) {
    return ExecScan(
        &state->ss, [](ScanState* scan) { return scan_of(scan).next(); },
        [](ScanState* scan, TupleTableSlot* slot) {
            scan->ps.ps_ExprContext->ecxt_scantuple = slot;
            return scan_of(scan).qualifier().evaluate(true) == Qualifier::Verdict::kPassed;
        });
}

enum class Partial : uint8_t { kNone, kOfRow, kOfGroup };

// The rows that the device left to the host come first.
Partial store_partial(ScanNode& node) {
    ExprContext* context = node.state.ss.ps.ps_ExprContext;
    ResetExprContext(context);
    TupleTableSlot* row = node.scan->next();
    const InContext in(context->ecxt_per_tuple_memory);
    if (TupIsNull(row))
        return node.aggregator->store_next_group(node.partial_slot) ? Partial::kOfGroup : Partial::kNone;
    node.aggregator->store_row(row, node.partial_slot);
    return Partial::kOfRow;
}

// If the first is a group, the scan has ended, and it is known whether any key comes twice.
bool store_partial_in_groups(ScanNode& node) {
    if (!node.sorter->has_begun()) {
        const Partial first = store_partial(node);
        if (first == Partial::kNone) return false;
        if (first == Partial::kOfGroup && !node.aggregator->may_repeat_keys()) return true;
        do {
            CHECK_FOR_INTERRUPTS();
            node.sorter->put(node.partial_slot);
        } while (store_partial(node) != Partial::kNone);
    }
    ResetExprContext(node.state.ss.ps.ps_ExprContext);
    return node.sorter->store_next(node.partial_slot);
}

TupleTableSlot* execute_aggregate(CustomScanState* state) {
    ScanNode& node = node_of(state);
    if (node.sorter != nullptr ? !store_partial_in_groups(node) : store_partial(node) == Partial::kNone) return nullptr;
    state->ss.ps.ps_ExprContext->ecxt_scantuple = node.partial_slot;
    return state->ss.ps.ps_ProjInfo != nullptr ? ExecProject(state->ss.ps.ps_ProjInfo) : node.partial_slot;
}

constexpr CustomExecMethods exec_methods(const char* name, decltype(begin_scan) begin, decltype(execute_scan) execute) {
    return {
        .CustomName = name,
        .BeginCustomScan = begin,
        .ExecCustomScan = execute,
        .EndCustomScan =
            [](CustomScanState* state) {
                scan_of(state).end();
                scan_of(state).count_use();
                for (PlanState* child : each<PlanState>(state->custom_ps)) ExecEndNode(child);
                if (node_of(state).aggregator != nullptr) node_of(state).aggregator->end();
                if (node_of(state).sorter != nullptr) node_of(state).sorter->end();
            },
        .ReScanCustomScan =
            [](CustomScanState* state) {
                scan_of(state).rescan();
                if (node_of(state).sorter != nullptr) node_of(state).sorter->end();
                ExecScanReScan(&state->ss);
            },
        .MarkPosCustomScan = nullptr,
        .RestrPosCustomScan = nullptr,
        .EstimateDSMCustomScan = [](CustomScanState* state, ParallelContext*) { return scan_of(state).shared_bytes(); },
        .InitializeDSMCustomScan = [](CustomScanState* state, ParallelContext* parallel,
                                      void* memory) { scan_of(state).create_shared(memory, parallel->nworkers); },
        .ReInitializeDSMCustomScan = [](CustomScanState* state, ParallelContext*,
                                        void*) { scan_of(state).reset_shared(); },
        .InitializeWorkerCustomScan = [](CustomScanState* state, shm_toc*,
                                         void* memory) { scan_of(state).attach_shared(memory); },
        .ShutdownCustomScan = [](CustomScanState* state) { scan_of(state).detach_shared(); },
        .ExplainCustomScan = [](CustomScanState* state, List* ancestors,
                                ExplainState* output) { explain_scan(node_of(state), ancestors, output); },
    };
}

constexpr CustomExecMethods kScanMethods = exec_methods("GpuScan", begin_scan, execute_scan);
constexpr CustomExecMethods kAggregateMethods = exec_methods("GpuAggregate", begin_aggregate, execute_aggregate);

template <const CustomExecMethods& kMethods>
Node* create_state(CustomScan* /*plan*/) {
    auto* node = make<ScanNode>();
    NodeSetTag(node, T_CustomScanState);
    node->state.methods = &kMethods;
    return as<Node>(node);
}

void attach_to_join(HashJoinState* join, PlanState* outer) {
    if (IsA(outer, AppendState)) {
        const AppendState& append = *as<AppendState>(outer);
        for (PlanState* child : std::span(append.appendplans, append.as_nplans)) attach_to_join(join, child);
    }
    if (!IsA(outer, CustomScanState) || as<CustomScanState>(outer)->methods != &kScanMethods) return;
    const ScanNode& node = node_of(outer);
    if (node.join_filter != nullptr && (join->js.jointype == JOIN_INNER || join->js.jointype == JOIN_SEMI))
        node.join_filter->attach(join, outer->plan->targetlist);
    if (node.scan->plan().keeps_outputs) node.scan->prefetch_with(JoinPrefetch::offer(join, outer->plan->targetlist));
}

// The scan that a branch of an Append will run as it stands. Parameters from the executor may prune or change one, and
// a join or a limit above it may not be ready for it yet.
TableScan* startable_scan(PlanState* branch) {
    while (IsA(branch, SortState) || IsA(branch, AggState)) branch = outerPlanState(branch);
    if (!IsA(branch, CustomScanState) || branch->plan->extParam != nullptr || branch->plan->parallel_aware)
        return nullptr;
    const CustomExecMethods* methods = as<CustomScanState>(branch)->methods;
    return methods == &kScanMethods || methods == &kAggregateMethods ? &scan_of(branch) : nullptr;
}

void link_branches(std::span<PlanState*> branches) {
    TableScan* previous = nullptr;
    for (PlanState* branch : branches) {
        TableScan* scan = startable_scan(branch);
        if (scan == nullptr || !scan->plan().is_partition) continue;
        if (previous != nullptr) previous->precede(*scan);
        previous = scan;
    }
}

bool connect_below(PlanState* state, void* /*context*/) {
    if (IsA(state, HashJoinState)) attach_to_join(as<HashJoinState>(state), outerPlanState(state));
    if (const auto* append = as<AppendState>(state); IsA(state, AppendState))
        link_branches(std::span(append->appendplans, append->as_nplans));
    if (const auto* merge = as<MergeAppendState>(state); IsA(state, MergeAppendState))
        link_branches(std::span(merge->mergeplans, merge->ms_nplans));
    return planstate_tree_walker(state, node_callback(connect_below), nullptr);
}

// A scan is initialised before the nodes above it are whole.
EVERY_QUERY void start(QueryDesc* query, int flags) {
    replan_if_recovered();
    const uint64_t earlier = connectable_scans;
    (next_start_hook != nullptr ? next_start_hook : standard_ExecutorStart)(query, flags);
    if (connectable_scans != earlier) connect_scans(*query);
}

}  // namespace

const CustomScanMethods kScanPlanMethods = {"GpuScan", create_state<kScanMethods>};
const CustomScanMethods kAggregatePlanMethods = {"GpuAggregate", create_state<kAggregateMethods>};

bool is_scan_node(const Plan* plan) {
    const CustomScanMethods* methods = IsA(plan, CustomScan) ? as<CustomScan>(plan)->methods : nullptr;
    return methods == &kScanPlanMethods || methods == &kAggregatePlanMethods;
}

void connect_scans(const QueryDesc& query) {
    const InContext in(query.estate->es_query_cxt);
    connect_below(query.planstate, nullptr);
}

void register_scan_nodes() {
    RegisterCustomScanMethods(&kScanPlanMethods);
    RegisterCustomScanMethods(&kAggregatePlanMethods);
    next_start_hook = std::exchange(ExecutorStart_hook, start);
}

}  // namespace pg_gpu
