#include "src/planner/explanation.h"

#include "src/compiler/limits.h"
#include "src/node_walk.h"

extern "C" {
#include "parser/parsetree.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
}

namespace pg_gpu {
namespace {

Explanation* requested = nullptr;
Explanation* wanted = nullptr;  // for the query that is being planned, which may be one that a function runs meanwhile

Node* without_placeholders(const Node* node) {
    if (IsA(node, PlaceHolderVar)) return without_placeholders(as<Node>(as<PlaceHolderVar>(node)->phexpr));
    if (!IsA(node, Var)) return with_children(node, without_placeholders);
    Var* column = as<Var>(copyObjectImpl(node));
    column->varno = 1;
    column->varnosyn = 0;
    return as<Node>(column);
}

const char* text_of(const RestrictInfo* clause, const RelOptInfo* table, Oid relation) {
    const auto is_foreign_column = [&](const Node* node) {
        return IsA(node, Var) && as<Var>(node)->varno != static_cast<int>(table->relid);
    };
    // Only a finished plan can name these.
    if (depends_on_executor(as<Node>(clause->clause)) || any_node(as<Node>(clause->clause), is_foreign_column))
        return "(a clause with a subquery or an outer reference)";
    if (IsA(clause->clause, CurrentOfExpr)) return "CURRENT OF";
    return deparse_expression(without_placeholders(as<Node>(clause->clause)),
                              deparse_context_for(get_rel_name(relation), relation), false, false);
}

}  // namespace

PlannedStmt* Explanation::plan(Query* query, const char* text) {
    PlannedStmt* volatile statement = nullptr;
    Explanation* outer = std::exchange(requested, this);
    query_ = query;
    PG_TRY();
    { statement = pg_plan_query(query, text, CURSOR_OPT_PARALLEL_OK, nullptr); }
    PG_FINALLY();
    {
        requested = outer;
        wanted = nullptr;
    }
    PG_END_TRY();
    return statement;
}

EVERY_QUERY Explanation* Explanation::current() { return wanted; }

EVERY_QUERY Explanation* Explanation::begin_planning(const Query* query) {
    return std::exchange(wanted, requested != nullptr && requested->query_ == query ? requested : nullptr);
}

EVERY_QUERY void Explanation::end_planning(Explanation* outer) { wanted = outer; }

void Explanation::note_table(PlannerInfo* root, const RelOptInfo* table, const char* otherwise, bool can_be_scanned) {
    const Oid relation = planner_rt_fetch(table->relid, root)->relid;
    const List* clauses = in_evaluation_order(root, table);
    const ClauseSplit split(root, table, clauses, {});
    const ClausePlacement* placement = split.placements.data();
    for (const RestrictInfo* clause : each<RestrictInfo>(clauses)) {
        if (clause->pseudoconstant) continue;
        notes_.push_back({table, relation, text_of(clause, table, relation),
                          can_be_scanned ? placement->refusal : nullptr, otherwise, false});
        ++placement;
    }
}

void Explanation::note_top_rows(PlannerInfo* root, const RelOptInfo* table, const char* refusal) {
    if (wanted != nullptr && names_a_limit(refusal))
        wanted->notes_.push_back(
            {table, planner_rt_fetch(table->relid, root)->relid, "(top rows)", refusal, nullptr, false});
}

void Explanation::note_whole_query(const Query* query, std::span<const Oid> scanned, const char* refusal) {
    if (requested == nullptr || requested->query_ != query) return;
    for (Note& note : requested->notes_) {
        if (std::ranges::count(scanned, note.relation) != 0)
            note = {note.table, note.relation, note.clause, nullptr, nullptr, true};
    }
    if (refusal != nullptr)
        requested->notes_.push_back({nullptr, InvalidOid, "(whole query)", refusal, nullptr, false});
}

void Explanation::start_again(const Query* query) {
    if (requested != nullptr && requested->query_ == query) requested->notes_.clear();
}

void Explanation::note_scan(const RelOptInfo* table) {
    for (Note& note : notes_) note.has_scan = note.has_scan || note.table == table;
}

}  // namespace pg_gpu
