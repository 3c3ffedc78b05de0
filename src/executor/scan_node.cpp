#include "src/executor/scan_node.h"

#include "src/executor/scan_explain.h"

extern "C" {
#include "executor/executor.h"
}

namespace pg_gpu {
namespace {

struct ScanNode {
    CustomScanState state;
    TableScan* scan;
};

TableScan& scan_of(void* node) { return *static_cast<ScanNode*>(node)->scan; }

// The partitions of one table are initialised one after another, in the order in which they will be scanned.
void link_to_previous(TableScan& scan, EState* executor) {
    static TableScan* previous = nullptr;
    static const EState* previous_executor = nullptr;
    if (scan.plan().parent == 0 || executor->es_epq_active != nullptr) return;
    if (previous_executor == executor && previous->plan().parent == scan.plan().parent) previous->precede(scan);
    previous = &scan;
    if (std::exchange(previous_executor, executor) == executor) return;
    auto* forget = make<MemoryContextCallback>();
    forget->func = [](void* /*argument*/) { previous_executor = nullptr; };
    MemoryContextRegisterResetCallback(executor->es_query_cxt, forget);
}

void begin(CustomScanState* node, EState* executor, int /*flags*/) {
    // Rows come as heap tuples, as bare values, or from EvalPlanQual in the table's own kind of slot.
    PlanState& state = node->ss.ps;
    ExecInitScanTupleSlot(executor, &node->ss, RelationGetDescr(node->ss.ss_currentRelation),
                          executor->es_epq_active != nullptr ? &TTSOpsBufferHeapTuple : &TTSOpsHeapTuple);
    state.scanopsfixed = false;
    state.resultopsfixed = true;
    state.resultops = &TTSOpsVirtual;
    ExecAssignScanProjectionInfo(&node->ss);
    node->ss.ss_ScanTupleSlot->tts_tableOid = RelationGetRelid(node->ss.ss_currentRelation);
    as<ScanNode>(node)->scan = make<TableScan>(node->ss, *as<CustomScan>(state.plan));
    // A scan with parameters from the executor may be pruned, or run with other values.
    if (state.plan->extParam == nullptr && !state.plan->parallel_aware) link_to_previous(scan_of(node), executor);
}

TupleTableSlot* execute(CustomScanState* node) {
    return ExecScan(
        &node->ss, [](ScanState* state) { return scan_of(state).next(); },
        [](ScanState* state, TupleTableSlot* slot) {
            state->ps.ps_ExprContext->ecxt_scantuple = slot;
            return scan_of(state).qualifier().evaluate(true) == Qualifier::Verdict::kPassed;
        });
}

const CustomExecMethods kExecMethods = {
    .CustomName = "GpuScan",
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = [](CustomScanState* node) { scan_of(node).end(); },
    .ReScanCustomScan =
        [](CustomScanState* node) {
            scan_of(node).rescan();
            ExecScanReScan(&node->ss);
        },
    .MarkPosCustomScan = nullptr,
    .RestrPosCustomScan = nullptr,
    .EstimateDSMCustomScan = [](CustomScanState* node, ParallelContext*) { return scan_of(node).shared_bytes(); },
    .InitializeDSMCustomScan = [](CustomScanState* node, ParallelContext* parallel,
                                  void* memory) { scan_of(node).create_shared(memory, parallel->nworkers); },
    .ReInitializeDSMCustomScan = [](CustomScanState* node, ParallelContext*, void*) { scan_of(node).reset_shared(); },
    .InitializeWorkerCustomScan = [](CustomScanState* node, shm_toc*,
                                     void* memory) { scan_of(node).attach_shared(memory); },
    .ShutdownCustomScan = [](CustomScanState* node) { scan_of(node).detach_shared(); },
    .ExplainCustomScan = [](CustomScanState* node, List* ancestors,
                            ExplainState* output) { explain_scan(scan_of(node), &node->ss.ps, ancestors, output); },
};

Node* create_state(CustomScan* /*plan*/) {
    auto* node = make<ScanNode>();
    NodeSetTag(node, T_CustomScanState);
    node->state.methods = &kExecMethods;
    return as<Node>(node);
}

}  // namespace

const CustomScanMethods kScanPlanMethods = {"GpuScan", create_state};

void register_scan_node() { RegisterCustomScanMethods(&kScanPlanMethods); }

}  // namespace pg_gpu
