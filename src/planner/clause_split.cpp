#include "src/planner/clause_split.h"

#include "src/compiler/aggregates.h"
#include "src/compiler/clause_compiler.h"
#include "src/compiler/finishing.h"

extern "C" {
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/selfuncs.h"
}

namespace pg_gpu {

namespace {

bool has_few_values(PlannerInfo* root, const RelOptInfo* table, const Var* column) {
    constexpr double kRowsPerValue = 100;
    VariableStatData statistics;
    examine_variable(root, as<Node>(column), 0, &statistics);
    bool is_guess = false;
    const double values = get_variable_numdistinct(&statistics, &is_guess);
    ReleaseVariableStats(statistics);
    return !is_guess && values <= Memo::kMaxValues / 2.0 && values * kRowsPerValue <= table->tuples;
}

const char* compile_finish(ClauseCompiler& compiler, Vector<ScanConstant>& constants, bool promotable,
                           const Finish& finish) {
    if (finish.kind == ScanPlan::kGroups) {
        const AggregateLayout layout(finish.target->exprs);
        Vector<Node*> inputs;
        for (const AggregateInput& input : layout.inputs)
            inputs.push_back(extract_constants(input.expression, constants));
        return layout.refusal != nullptr
                   ? layout.refusal
                   : compiler.add_last([&](Translator& translator) { layout.translate(translator, inputs); });
    }
    const Node* key = extract_constants(each(finish.expressions).front(), constants);
    if (finish.kind == ScanPlan::kTopRows) {
        return compiler.add_last([&](Translator& translator) {
            translate_top_rows(translator, {key, finish.sort_operator, finish.nulls_first}, 1);
        });
    }
    return compiler.add_test(promotable, [&](Translator& translator) { translator.translate(key); });
}

}  // namespace

// A planned subquery hides its functions, so it is judged by all the statement's subqueries, its own among them.
bool may_be_volatile(const PlannerInfo* root, const Node* expression) {
    if (contain_volatile_functions(as<Node>(expression))) return true;
    const std::span<PlannerInfo*> subqueries = each<PlannerInfo>(root->glob->subroots);
    return contain_subplans(as<Node>(expression)) &&
           std::any_of(subqueries.begin(), subqueries.end(), [](const PlannerInfo* subquery) {
               return subquery != nullptr && contain_volatile_functions(as<Node>(subquery->parse));
           });
}

ClauseSplit::ClauseSplit(PlannerInfo* root, const RelOptInfo* table, const List* clauses, const Finish& finish) {
    Vector<ScanConstant> constants;
    ClauseCompiler compiler(columns, constants, Translator::kPlanning);
    for (RestrictInfo* clause : each<RestrictInfo>(clauses)) {
        if (clause->pseudoconstant) continue;
        const bool promotable = restriction_is_securely_promotable(clause, as<RelOptInfo>(table));
        const char* refusal = compiler.add(extract_constants(as<Node>(clause->clause), constants), promotable);
        const Var* column = refusal != nullptr && promotable ? Memo::column_of(as<Node>(clause->clause)) : nullptr;
        const bool is_remembered =
            column != nullptr && has_few_values(root, table, column) && compiler.add(Memo(column)) == nullptr;
        if (is_remembered) refusal = nullptr;
        if (refusal != nullptr) compiler.skip(may_be_volatile(root, as<Node>(clause->clause)));
        placements.push_back({refusal, promotable, is_remembered});
        if (refusal != nullptr || is_remembered)
            lowest_host_level = std::min(lowest_host_level, clause->security_level);
        all = lappend(all, clause->clause);
        List*& side = refusal == nullptr ? device : host;
        side = lappend(side, clause);
    }
    can_finish = finish.kind != ScanPlan::kRows &&
                 compile_finish(compiler, constants, root->qual_security_level == 0, finish) == nullptr;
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
