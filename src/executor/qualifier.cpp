#include "src/executor/qualifier.h"

#include "src/executor/top_rows.h"
#include "src/node_walk.h"

extern "C" {
#include "executor/execExpr.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
}

namespace pg_gpu {

Qualifier::Qualifier(PlanState* node, std::span<Node*> clauses, const ScanPlan& plan)
    : node_(node),
      context_(node->ps_ExprContext),
      placeholders_(makeParamList(0)),
      constants_(node),
      refusal_memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan refusals", ALLOCSET_SMALL_SIZES)),
      program_memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan program", ALLOCSET_START_SMALL_SIZES)) {
    placeholders_->paramCompile = compile_placeholder;
    placeholders_->paramCompileArg = this;
    for (Node* original : clauses) {
        const ClausePlacement& placement = plan.clauses[clauses_.size()];
        const Prepared prepared = placement.refusal == nullptr
                                      ? prepare(original)
                                      : Prepared{nullptr, ExecInitExpr(as<Expr>(original), node)};
        Memo* memo = placement.is_remembered ? make<Memo>(Memo::column_of(original)) : nullptr;
        clauses_.push_back(
            {original, prepared.compilable, prepared.state, placement.promotable, memo, placement.refusal});
    }
}

Qualifier::Prepared Qualifier::prepare(const Node* expression) {
    Node* compilable = constants_.extract(expression);
    any_node(compilable, [&](const Node* part) {
        const Var* column = as<Var>(part);
        if (IsA(part, Var)) columns_.add(column->varattno, column->vartype, column->vartypmod);
        return false;
    });
    return {compilable, ExecInitExprWithParams(as<Expr>(compilable), placeholders_)};
}

void Qualifier::compile_placeholder(ParamListInfo list, Param* placeholder, ExprState* state, Datum* value,
                                    bool* is_null) {
    ExprEvalStep step{};
    step.opcode = EEOP_PARAM_CALLBACK;
    step.resvalue = value;
    step.resnull = is_null;
    step.d.cparam.paramarg = list->paramCompileArg;
    step.d.cparam.paramid = placeholder->paramid;
    step.d.cparam.paramtype = placeholder->paramtype;
    step.d.cparam.paramfunc = [](ExprState* /*state*/, ExprEvalStep* call, ExprContext* /*context*/) {
        const NullableDatum result =
            static_cast<Qualifier*>(call->d.cparam.paramarg)->constant(call->d.cparam.paramid - 1);
        *call->resvalue = result.value;
        *call->resnull = result.isnull;
    };
    ExprEvalPushStep(state, &step);
}

NullableDatum Qualifier::constant(size_t index) {
    if (!constants_.all()[index].is_known) program_ = nullptr;
    return constants_.value(index);
}

void Qualifier::restart() {
    if (!constants_.all().empty() || top_rows_ != nullptr) forget();
}

void Qualifier::forget() {
    constants_.forget();
    for (Clause& clause : clauses_) {
        if (clause.compilable != nullptr) clause.refusal = nullptr;
        if (clause.memo != nullptr) clause.memo->forget();
    }
    MemoryContextReset(refusal_memory_);
    program_ = nullptr;
    has_tried_constants_ = has_moved_clauses_ = false;
}

void Qualifier::stop_keeping_constants() {
    const InContext in(node_->state->es_query_cxt);
    for (Clause& clause : clauses_) {
        if (clause.compilable != nullptr) clause.state = ExecInitExpr(as<Expr>(clause.original), node_);
    }
}

// There may be a scan for each of thousands of partitions.
void Qualifier::shrink() {
    constexpr size_t kWorthKeeping = size_t{64} << 10;
    if (MemoryContextMemAllocated(program_memory_, false) <= kWorthKeeping) return;
    program_ = nullptr;
    MemoryContextReset(program_memory_);
    for (Clause& clause : clauses_) {
        if (clause.memo != nullptr) clause.memo->forget();
    }
}

bool Qualifier::is_provisional() const {
    return !constants_.are_known() ||
           std::ranges::any_of(clauses_, [](const Clause& one) { return one.memo != nullptr; });
}

const Program& Qualifier::program() {
    if (!std::exchange(has_tried_constants_, true)) {
        constants_.try_harmless();
        awaits_sort_key_ = top_rows_ != nullptr && !constants_.are_known();
    }
    if (program_ == nullptr) compile();
    return *program_;
}

// Within a scan a clause only ever moves to the host, so rows that an earlier program passed are still right.
void Qualifier::compile() {
    MemoryContextReset(program_memory_);
    const InContext in(program_memory_);
    ClauseCompiler compiler(columns_, constants_.all(), Translator::kExecuting);
    has_host_clauses_ = false;
    for (Clause& clause : clauses_) {
        const char* refusal = clause.refusal != nullptr ? nullptr
                              : clause.memo != nullptr  ? compiler.add(*clause.memo)
                                                        : compiler.add(clause.compilable, clause.promotable);
        if (refusal != nullptr) {
            clause.refusal = MemoryContextStrdup(refusal_memory_, refusal);
            has_moved_clauses_ = true;
        }
        // Whatever follows a volatile subquery was refused by the planner.
        if (clause.refusal != nullptr) compiler.skip(contain_volatile_functions(clause.original));
        has_host_clauses_ = has_host_clauses_ || clause.refusal != nullptr;
    }
    if (top_rows_ != nullptr) top_rows_->compile(compiler);
    program_ = compiler.finish();
}

Qualifier::Verdict Qualifier::evaluate(bool recheck) {
    for (const Clause& clause : clauses_) {
        if (clause.refusal == nullptr && !recheck) continue;
        bool is_null = false;
        const Datum truth = ExecEvalExprSwitchContext(clause.state, context_, &is_null);
        const bool passes = !is_null && DatumGetBool(truth);
        if (clause.memo != nullptr) {
            NullableDatum value{};
            value.value = slot_getattr(context_->ecxt_scantuple, clause.memo->column()->varattno, &value.isnull);
            if (clause.memo->learn(value, passes)) program_ = nullptr;
        }
        if (!passes) {
            return clause.refusal == nullptr ? Verdict::kFailedDeviceClause : Verdict::kFailedHostClause;
        }
    }
    if (std::exchange(awaits_sort_key_, false)) top_rows_->evaluate_key();
    return Verdict::kPassed;
}

}  // namespace pg_gpu
