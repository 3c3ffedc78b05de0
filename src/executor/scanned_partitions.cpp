#include "src/executor/scanned_partitions.h"

#include "src/plan/partition_pruning.h"

extern "C" {
#include "access/parallel.h"
#include "access/table.h"
#include "executor/executor.h"
}

namespace pg_gpu {

ScannedPartitions::ScannedPartitions(ScanState& node, const ScanPlan& plan, bool can_prune) : node_(node), plan_(plan) {
    if (plan.partitions == NIL) tables_.push_back({node.ss_currentRelation});
    // A worker that shares a scan must have all that its leader's map names.
    std::optional<Vector<Oid>> unpruned;
    if (can_prune && prunes_at(plan.pruning, PruningTime::kStart) &&
        !(IsParallelWorker() && node.ps.plan->parallel_aware))
        unpruned =
            unpruned_partitions(plan.pruning, PruningTime::kStart, [this](const Node* one) { return value_of(one); });
    for (int i = 0; i < list_length(plan.partitions); ++i) {
        const Oid partition = list_nth_oid(plan.partitions, i);
        if (unpruned && !std::ranges::binary_search(*unpruned, partition)) continue;
        ScannedTable& table = tables_.emplace_back(ScannedTable{table_open(partition, AccessShareLock)});
        const TupleDesc form = RelationGetDescr(table.relation);
        table.conversion = convert_tuples_by_name(form, RelationGetDescr(node.ss_currentRelation));
        if (table.conversion != nullptr) table.own_slot = ExecInitExtraTupleSlot(node.ps.state, form, &TTSOpsHeapTuple);
    }
}

NullableDatum ScannedPartitions::value_of(const Node* expression) const {
    NullableDatum result{};
    result.value = ExecEvalExpr(ExecInitExpr(as<Expr>(expression), &node_.ps), node_.ps.ps_ExprContext, &result.isnull);
    return result;
}

Vector<ScannedTable> ScannedPartitions::for_next_scan() const {
    Vector<ScannedTable> tables(tables_.begin(), tables_.end());
    if (tables.empty() || !prunes_at(plan_.pruning, PruningTime::kScan)) return tables;
    const std::optional<Vector<Oid>> unpruned =
        unpruned_partitions(plan_.pruning, PruningTime::kScan, [this](const Node* one) { return value_of(one); });
    std::erase_if(tables, [&](const ScannedTable& table) {
        return unpruned && !std::ranges::binary_search(*unpruned, RelationGetRelid(table.relation));
    });
    return tables;
}

Vector<ScannedTable> ScannedPartitions::of(const ScanMap& map) const {
    Vector<ScannedTable> tables;
    auto next = tables_.begin();
    for (const ScanMap::Table& table : map[map.tables]) {
        while (RelationGetRelid(next->relation) != table.relation) ++next;
        tables.emplace_back(*next).first_block = table.first_block;
    }
    return tables;
}

void ScannedPartitions::close() {
    if (plan_.partitions == NIL) return;
    for (const ScannedTable& table : tables_) table_close(table.relation, NoLock);
}

}  // namespace pg_gpu
