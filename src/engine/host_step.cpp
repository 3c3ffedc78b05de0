// The plan has an executor of its own, in a subtransaction, since its error may be one that the fallback never meets.
#include "src/engine/host_step.h"

#include "src/engine/host_values.h"
#include "src/node_walk.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "executor/executor.h"
#include "utils/snapmgr.h"
}

namespace pg_gpu {
namespace {

bool list_states(PlanState* state, void* list) {
    static_cast<Vector<PlanState*>*>(list)->push_back(state);
    return planstate_tree_walker(state, node_callback(list_states), list);
}

void copy_counts(PlanState* from, PlanState* to) {
    Vector<PlanState*> sources;
    Vector<PlanState*> targets;
    list_states(from, &sources);
    list_states(to, &targets);
    for (size_t i = 0; i < std::min(sources.size(), targets.size()); ++i)
        *targets[i]->instrument = *sources[i]->instrument;
}

}  // namespace

StoredRows read_host_rows(Engine& engine, PlanState* shown, std::span<const int> positions) {
    const EState& outer = *shown->state;
    Vector<Oid> types;
    for (const int position : positions)
        types.push_back(exprType(as<Node>(each<TargetEntry>(shown->plan->targetlist)[position]->expr)));
    HostColumns columns(engine.device, types);
    if (!engine.device.is_working()) return columns.upload();
    auto* statement = make<PlannedStmt>(*outer.es_plannedstmt);
    statement->planTree = shown->plan;
    const bool has_run = try_in_subtransaction([&] {
        QueryDesc* query =
            CreateQueryDesc(statement, outer.es_sourceText, outer.es_snapshot, InvalidSnapshot, None_Receiver,
                            outer.es_param_list_info, outer.es_queryEnv, outer.es_instrument);
        standard_ExecutorStart(query, EXEC_FLAG_SKIP_TRIGGERS);
        {
            const InContext in(query->estate->es_query_cxt);
            MemoryContext row_memory =
                AllocSetContextCreate(CurrentMemoryContext, "GpuQuery host row", ALLOCSET_DEFAULT_SIZES);
            while (engine.device.is_working()) {
                TupleTableSlot* slot = ExecProcNode(query->planstate);
                if (TupIsNull(slot)) break;
                const InContext in_row(row_memory);
                slot_getallattrs(slot);
                for (const int position : positions)
                    columns.add({slot->tts_values[position], slot->tts_isnull[position]});
                if (positions.empty()) columns.add_empty_row();
                MemoryContextReset(row_memory);
            }
            if (shown->instrument != nullptr) copy_counts(query->planstate, shown);
        }
        standard_ExecutorFinish(query);
        standard_ExecutorEnd(query);
        FreeQueryDesc(query);
    });
    if (!has_run) engine.device.fail("a plan on the host raised an error");
    return columns.upload();
}

}  // namespace pg_gpu
