#include "src/planner/scanned_tables.h"

#include "src/node_walk.h"

extern "C" {
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "utils/rel.h"
}

namespace pg_gpu {

const char* why_not_a_query_table(Oid relation) {
    if (IsCatalogRelationOid(relation)) return "the table is a system catalog";
    Relation table = table_open(relation, NoLock);
    const bool is_ordinary = table->rd_rel->relkind == RELKIND_RELATION ||
                             (table->rd_rel->relkind == RELKIND_MATVIEW && RelationIsPopulated(table));
    const bool is_heap = table->rd_rel->relam == HEAP_TABLE_AM_OID;
    table_close(table, NoLock);
    return !is_ordinary ? "it is not an ordinary table" : is_heap ? nullptr : "the table's access method is not heap";
}

AttrNumber attribute_like(Oid relation, Oid model, AttrNumber attribute) {
    return relation == model ? attribute : get_attnum(relation, get_attname(model, attribute, false));
}

bool are_alike_scans(const PlannedStmt& statement, const Plan* model, const Plan* other) {
    if (!IsA(model, SeqScan) || !IsA(other, SeqScan) || model->initPlan != NIL || other->initPlan != NIL) return false;
    const auto relation_of = [&](const Plan* scan) {
        return rt_fetch(as<Scan>(scan)->scanrelid, statement.rtable)->relid;
    };
    const auto as_model = [&](const auto& self, const Node* node) -> Node* {
        if (node == nullptr) return nullptr;
        if (!IsA(node, Var)) return with_children(node, [&](const Node* child) { return self(self, child); });
        Var* column = make<Var>(*as<Var>(node));
        column->varno = static_cast<int>(as<Scan>(model)->scanrelid);
        if (column->varattno > 0)
            column->varattno = attribute_like(relation_of(model), relation_of(other), column->varattno);
        return as<Node>(column);
    };
    const auto expressions_of = [](const Plan* scan) {
        List* expressions = lappend(NIL, scan->qual);
        for (const TargetEntry* entry : each<TargetEntry>(scan->targetlist))
            expressions = lappend(expressions, entry->expr);
        return as<Node>(expressions);
    };
    return equal(expressions_of(model), as_model(as_model, expressions_of(other)));
}

TableSize TableSize::of(Oid relation) {
    Relation table = table_open(relation, NoLock);
    BlockNumber pages = 0;
    double tuples = 0;
    double all_visible = 0;
    estimate_rel_size(table, nullptr, &pages, &tuples, &all_visible);
    table_close(table, NoLock);
    return {static_cast<double>(pages), tuples};
}

}  // namespace pg_gpu
