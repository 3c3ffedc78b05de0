#include "src/executor/top_rows.h"

extern "C" {
#include "executor/executor.h"
}

namespace pg_gpu {

TopRows::TopRows(Qualifier& qualifier, PlanState* node, const ScanPlan& plan, std::span<Node*> expressions)
    : node_(node),
      original_(expressions[0]),
      prepared_(qualifier.prepare(expressions[0])),
      key_{prepared_.compilable, plan.sort_operator, plan.nulls_first},
      bounds_{ExecInitExpr(as<Expr>(expressions[1]), node), ExecInitExpr(as<Expr>(expressions[2]), node)} {}

void TopRows::evaluate_key() const {
    bool is_null = false;
    ExecEvalExprSwitchContext(prepared_.state, node_->ps_ExprContext, &is_null);
}

// The Limit node has evaluated both bounds already, and raised if it had to.
void TopRows::compile(ClauseCompiler& compiler) {
    uint64_t wanted = 0;
    for (ExprState* bound : bounds_) {
        bool is_null = false;
        const Datum rows = ExecEvalExprSwitchContext(bound, node_->ps_ExprContext, &is_null);
        if (is_null && bound == bounds_[0]) return;
        wanted += is_null ? 0 : static_cast<uint64_t>(DatumGetInt64(rows));
    }
    if (wanted == 0 || !limits::kTopRows.allows(wanted)) return;
    compiler.add_last([&](Translator& translator) { translate_top_rows(translator, key_, wanted); });
}

}  // namespace pg_gpu
