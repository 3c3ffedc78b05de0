#include "src/plan/partition_pruning.h"

extern "C" {
#include "access/table.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "partitioning/partdesc.h"
#include "partitioning/partprune.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
}

namespace pg_gpu {
namespace {

// There is a list for each partitioned table, the top one first: its OID in a list, and its steps for each time.
Oid table_of(const List* level) { return linitial_oid(each<List>(level)[0]); }
List* steps_of(const List* level, PruningTime time) { return each<List>(level)[static_cast<size_t>(time)]; }

class Pruner {
public:
    Pruner(const List* levels, PruningTime time, const ValueFinder& value_of) : time_(time), value_of_(value_of) {
        for (const List* level : each<List>(levels)) steps_[table_of(level)] = steps_of(level, time_);
    }

    // A table that has no steps was pruned by the planner, or has been attached since.
    bool add_partitions_of(Oid table) {
        check_stack_depth();
        const auto found = steps_.find(table);
        if (found == steps_.end()) return true;
        List* steps = as<List>(copyObjectImpl(found->second));
        if (!put_in_values(steps)) return false;
        Relation relation = table_open(table, NoLock);
        const PartitionDescData& partitions = *RelationGetPartitionDesc(relation, false);
        const Bitmapset* matching = match(steps, *RelationGetPartitionKey(relation), partitions);
        bool has_values = true;
        for (int i = -1; has_values && (i = bms_next_member(matching, i)) >= 0;) {
            if (partitions.is_leaf[i]) leaves.push_back(partitions.oids[i]);
            has_values = partitions.is_leaf[i] || add_partitions_of(partitions.oids[i]);
        }
        table_close(relation, NoLock);
        return has_values;
    }

    Vector<Oid> leaves;

private:
    [[nodiscard]] bool put_in_values(const List* steps) const {
        for (const Node* step : each(steps)) {
            if (!IsA(step, PartitionPruneStepOp)) continue;
            for (Node*& expression : each(as<PartitionPruneStepOp>(step)->exprs)) {
                if (IsA(expression, Const)) continue;
                const std::optional<NullableDatum> value = value_of_(expression);
                if (!value) return false;
                const Oid type = exprType(expression);
                expression = as<Node>(makeConst(type, exprTypmod(expression), exprCollation(expression),
                                                get_typlen(type), value->value, value->isnull, get_typbyval(type)));
            }
        }
        return true;
    }

    static const Bitmapset* match(List* steps, const PartitionKeyData& key, const PartitionDescData& partitions) {
        if (partitions.nparts == 0) return nullptr;
        PartitionPruneContext context{};
        context.strategy = static_cast<char>(key.strategy);
        context.partnatts = key.partnatts;
        context.nparts = partitions.nparts;
        context.boundinfo = partitions.boundinfo;
        context.partcollation = key.partcollation;
        context.partsupfunc = key.partsupfunc;
        context.stepcmpfuncs = static_cast<FmgrInfo*>(palloc0(sizeof(FmgrInfo) * key.partnatts * list_length(steps)));
        context.ppccontext = CurrentMemoryContext;
        return get_matching_partitions(&context, steps);
    }

    PruningTime time_;
    const ValueFinder& value_of_;
    std::unordered_map<Oid, List*, std::hash<Oid>, std::equal_to<>, ContextAllocator<std::pair<const Oid, List*>>>
        steps_;
};

}  // namespace

List* pruning_steps(const PartitionPruneInfo* info, const List* range_table) {
    if (info == nullptr || list_length(info->prune_infos) != 1 || !bms_is_empty(info->other_subplans)) return NIL;
    List* levels = NIL;
    for (const auto* table : each<PartitionedRelPruneInfo>(each<List>(info->prune_infos)[0])) {
        List* level = lappend(NIL, lappend_oid(NIL, rt_fetch(table->rtindex, range_table)->relid));
        levels = lappend(levels, lappend(lappend(level, table->initial_pruning_steps), table->exec_pruning_steps));
    }
    return levels;
}

bool prunes_at(const List* steps, PruningTime time) {
    return std::ranges::any_of(each<List>(steps), [&](const List* level) { return steps_of(level, time) != NIL; });
}

std::optional<Vector<Oid>> unpruned_partitions(const List* steps, PruningTime time, const ValueFinder& value_of) {
    Pruner pruner(steps, time, value_of);
    if (!pruner.add_partitions_of(table_of(each<List>(steps)[0]))) return std::nullopt;
    std::ranges::sort(pruner.leaves);
    return std::move(pruner.leaves);
}

}  // namespace pg_gpu
