#include "src/planner/clause_split.h"

#include "src/compiler/clause_compiler.h"

extern "C" {
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
}

namespace pg_gpu {

ClauseSplit::ClauseSplit(const RelOptInfo* table, const List* clauses) {
    Vector<ScanConstant> constants;
    ClauseCompiler compiler(columns, constants, Translator::kPlanning);
    for (RestrictInfo* clause : each<RestrictInfo>(clauses)) {
        if (clause->pseudoconstant) continue;
        const bool promotable = restriction_is_securely_promotable(clause, as<RelOptInfo>(table));
        const char* refusal = compiler.add(extract_constants(as<Node>(clause->clause), constants), promotable);
        placements.push_back({refusal, promotable});
        all = lappend(all, clause->clause);
        List*& side = refusal == nullptr ? device : host;
        side = lappend(side, clause);
    }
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
