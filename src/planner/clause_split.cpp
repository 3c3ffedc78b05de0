#include "src/planner/clause_split.h"

#include "src/compiler/aggregates.h"
#include "src/compiler/clause_compiler.h"
#include "src/compiler/finishing.h"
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
bool is_order_of_subqueries_vital(const PlannerInfo* root, const List* clauses, const Finish& finish) {
    const auto reads = [](const RestrictInfo* clause) { return reads_settings(as<Node>(clause->clause)); };
    return has_volatile_subquery(root) &&
           (std::ranges::any_of(each<RestrictInfo>(clauses), reads) || reads_settings(as<Node>(finish.expressions)) ||
            (finish.target != nullptr && reads_settings(as<Node>(finish.target->exprs))));
}

const char* compile_finish(ClauseCompiler& compiler, Vector<ScanConstant>& constants, bool promotable,
                           const Finish& finish) {
    if (finish.kind == ScanPlan::kGroups) {
        const AggregateLayout layout(finish.target->exprs);
        if (layout.refusal != nullptr) return layout.refusal;
        Vector<Node*> inputs;
        for (const AggregateInput& input : layout.inputs) {
            if (is_too_deep(input.expression)) return limits::kDepth.refusal;
            inputs.push_back(extract_constants(input.expression, constants));
        }
        return compiler.add_last([&](Translator& translator) { layout.translate(translator, inputs); });
    }
    if (is_too_deep(each(finish.expressions).front())) return limits::kDepth.refusal;
    const Node* key = extract_constants(each(finish.expressions).front(), constants);
    if (finish.kind == ScanPlan::kTopRows) {
        return compiler.add_last([&](Translator& translator) {
            translate_top_rows(translator, {key, finish.sort_operator, finish.nulls_first}, 1);
        });
    }
    return compiler.add_test(promotable, [&](Translator& translator) { translator.translate(key); });
}

}  // namespace

ClauseSplit::ClauseSplit(PlannerInfo* root, const RelOptInfo* table, const List* clauses, const Finish& finish) {
    Vector<ScanConstant> constants;
    ClauseCompiler compiler(columns, constants, Translator::kPlanning);
    const bool orders_subqueries = is_order_of_subqueries_vital(root, clauses, finish);
    for (RestrictInfo* clause : each<RestrictInfo>(clauses)) {
        if (clause->pseudoconstant) continue;
        CHECK_FOR_INTERRUPTS();
        const Node* expression = as<Node>(clause->clause);
        const bool promotable = restriction_is_securely_promotable(clause, as<RelOptInfo>(table));
        const bool may_change_settings = orders_subqueries && depends_on_executor(expression);
        const char* obstacle = may_change_settings       ? kMayChangeSettings
                               : is_too_deep(expression) ? limits::kDepth.refusal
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
    if (finish.kind == ScanPlan::kRows) return;
    const bool runs_subquery = orders_subqueries && (depends_on_executor(as<Node>(root->processed_tlist)) ||
                                                     depends_on_executor(root->parse->havingQual));
    finish_refusal = runs_subquery ? kMayChangeSettings
                                   : compile_finish(compiler, constants, root->qual_security_level == 0, finish);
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
