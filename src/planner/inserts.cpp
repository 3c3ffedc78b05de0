#include "src/planner/inserts.h"

#include "src/node_walk.h"
#include "src/planner/statement.h"
#include "src/planner/whole_query.h"

extern "C" {
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
}

namespace pg_gpu {
namespace {

Vector<const Query*> sources_of(const Query* insert) {
    Vector<const Query*> sources;
    for (const RangeTblEntry* entry : each<RangeTblEntry>(insert->rtable)) {
        if (entry->rtekind == RTE_SUBQUERY) sources.push_back(entry->subquery);
    }
    for (const CommonTableExpr* shared : each<CommonTableExpr>(insert->cteList))
        sources.push_back(as<Query>(shared->ctequery));
    return sources;
}

bool may_change_settings(const Node* node) {
    const auto is_suspect = [](Oid function, void* /*context*/) {
        return function == F_SET_CONFIG ||
               (function >= FirstGenbkiObjectId && func_volatile(function) == PROVOLATILE_VOLATILE);
    };
    return check_functions_in_node(as<Node>(node), is_suspect, nullptr);
}

// A partition's triggers are not known until a row goes there.
bool may_run_triggers(Oid relation) {
    Relation table = table_open(relation, NoLock);
    const TriggerDesc* triggers = table->trigdesc;
    const bool may =
        table->rd_rel->relkind != RELKIND_RELATION ||
        (triggers != nullptr && (triggers->trig_insert_before_row || triggers->trig_insert_before_statement ||
                                 triggers->trig_update_before_row || triggers->trig_update_before_statement));
    table_close(table, NoLock);
    return may;
}

}  // namespace

EVERY_QUERY bool inserts_a_query(const Query* insert) {
    return !insert->hasSubLinks &&
           std::ranges::any_of(each<RangeTblEntry>(insert->rtable), [&](const RangeTblEntry* entry) {
               return entry->rtekind == RTE_SUBQUERY && may_be_whole_query(entry->subquery);
           });
}

const char* why_source_cannot_run_first(const Query* insert) {
    const Vector<const Query*> sources = sources_of(insert);
    if (std::ranges::any_of(sources, may_have_side_effects)) return "it has a volatile function";
    if (std::ranges::none_of(sources, [](const Query* source) { return contain_mutable_functions(as<Node>(source)); }))
        return nullptr;
    const bool may_change =
        may_run_triggers(rt_fetch(insert->resultRelation, insert->rtable)->relid) ||
        std::ranges::any_of(
            std::array{as<Node>(insert->targetList), as<Node>(insert->returningList), as<Node>(insert->onConflict)},
            [](const Node* part) { return any_node(part, may_change_settings); });
    return may_change ? "a trigger or a function that it runs for each row could change a setting that its query reads"
                      : nullptr;
}

}  // namespace pg_gpu
