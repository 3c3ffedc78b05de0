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
    .InitializeDSMCustomScan = [](CustomScanState* node, ParallelContext*,
                                  void* memory) { scan_of(node).create_shared(memory); },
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
