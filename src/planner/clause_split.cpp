#include "src/planner/clause_split.h"

#include "src/compiler/clause_compiler.h"
#include "src/compiler/top_rows.h"
#include "src/node_walk.h"
#include "src/planner/statement.h"

extern "C" {
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/selfuncs.h"
}

namespace pg_gpu {

namespace {

constexpr const char* kMayChangeSettings = "it has a subquery whose volatile function may change what the scan reads";
constexpr const char* kNotWorthDetoasting = "few rows reach it, and its TOASTed values are not in the cache";

bool has_few_values(PlannerInfo* root, const RelOptInfo* table, const Var* column) {
    constexpr double kRowsPerValue = 100;
    VariableStatData statistics;
    examine_variable(root, as<Node>(column), 0, &statistics);
    bool is_guess = false;
    const double values = get_variable_numdistinct(&statistics, &is_guess);
    ReleaseVariableStats(statistics);
    return !is_guess && values <= Memo::kMaxValues / 2.0 && values * kRowsPerValue <= table->tuples;
}

// A subquery runs when the first row reaches it. If it may change a setting that the scan reads, that must be the same
// row as in a sequential scan, and the device must not have taken later rows into a result.
bool is_order_of_subqueries_vital(const PlannerInfo* root, const List* clauses, const TopRowsGoal* top_rows) {
    const auto reads = [](const RestrictInfo* clause) { return reads_settings(as<Node>(clause->clause)); };
    return has_volatile_subquery(root) && (std::ranges::any_of(each<RestrictInfo>(clauses), reads) ||
                                           (top_rows != nullptr && reads_settings(as<Node>(top_rows->expressions))));
}

const char* compile_top_rows(ClauseCompiler& compiler, Vector<ScanConstant>& constants, const TopRowsGoal& goal) {
    if (is_too_deep(each(goal.expressions).front())) return limits::kDepth.refusal;
    const SortKey key{extract_constants(each(goal.expressions).front(), constants), goal.sort_operator,
                      goal.nulls_first};
    return compiler.add_last([&](Translator& translator) { translate_top_rows(translator, key, 1); });
}

}  // namespace

ClauseSplit::ClauseSplit(PlannerInfo* root, const RelOptInfo* table, const List* clauses, const TopRowsGoal* top_rows,
                         const Bitmapset* withheld) {
    Vector<ScanConstant> constants;
    ClauseCompiler compiler(columns, constants, Translator::kPlanning);
    const bool orders_subqueries = is_order_of_subqueries_vital(root, clauses, top_rows);
    for (RestrictInfo* clause : each<RestrictInfo>(clauses)) {
        if (clause->pseudoconstant) continue;
        CHECK_FOR_INTERRUPTS();
        const Node* expression = as<Node>(clause->clause);
        const bool promotable = restriction_is_securely_promotable(clause, as<RelOptInfo>(table));
        const bool may_change_settings = orders_subqueries && depends_on_executor(expression);
        const char* obstacle = may_change_settings               ? kMayChangeSettings
                               : reads_any(expression, withheld) ? kNotWorthDetoasting
                               : is_too_deep(expression)         ? limits::kDepth.refusal
                                                                 : nullptr;
        const char* refusal =
            obstacle != nullptr ? obstacle : compiler.add(extract_constants(expression, constants), promotable);
        const Var* column =
            refusal != nullptr && obstacle == nullptr && promotable ? Memo::column_of(expression) : nullptr;
        const bool is_remembered =
            column != nullptr && has_few_values(root, table, column) && compiler.add(Memo(column)) == nullptr;
        if (is_remembered) refusal = nullptr;
        if (refusal != nullptr) compiler.skip(may_change_settings || may_be_volatile(root, expression));
        placements.push_back({refusal, promotable, is_remembered});
        if (refusal != nullptr || is_remembered)
            lowest_host_level = std::min(lowest_host_level, clause->security_level);
        all = lappend(all, clause->clause);
        List*& side = refusal == nullptr ? device : host;
        side = lappend(side, clause);
    }
    if (top_rows == nullptr) return;
    const bool runs_subquery = orders_subqueries && depends_on_executor(as<Node>(root->processed_tlist));
    top_rows_refusal = runs_subquery                                ? kMayChangeSettings
                       : reads_any(top_rows->expressions, withheld) ? kNotWorthDetoasting
                                                                    : compile_top_rows(compiler, constants, *top_rows);
}

bool reads_any(const void* expression, const Bitmapset* attributes) {
    return attributes != nullptr && any_node(as<Node>(expression), [&](const Node* node) {
               return IsA(node, Var) && as<Var>(node)->varattno > 0 &&
                      bms_is_member(as<Var>(node)->varattno, attributes);
           });
}

List* in_evaluation_order(PlannerInfo* root, const RelOptInfo* table) {
    struct Ranked {
        Index security_level;
        Cost cost;
        size_t position;
        auto operator<=>(const Ranked& other) const = default;
    };
    const std::span<RestrictInfo*> clauses = each<RestrictInfo>(table->baserestrictinfo);
    Vector<Ranked> ranks;
    for (RestrictInfo* clause : clauses) {
        QualCost cost;
        cost_qual_eval_node(&cost, as<Node>(clause), root);
        const bool goes_early = clause->leakproof && cost.per_tuple < 10 * cpu_operator_cost;
        ranks.push_back({goes_early ? 0 : clause->security_level, cost.per_tuple, ranks.size()});
    }
    std::sort(ranks.begin(), ranks.end());
    List* ordered = NIL;
    for (const Ranked& rank : ranks) ordered = lappend(ordered, clauses[rank.position]);
    return ordered;
}

}  // namespace pg_gpu
