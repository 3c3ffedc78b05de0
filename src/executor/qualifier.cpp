#include "src/executor/qualifier.h"

#include "src/node_walk.h"

extern "C" {
#include "executor/execExpr.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

// Whether the error is about the values, and not about the session or the server.
bool comes_from_values(int code) {
    const int category = ERRCODE_TO_CATEGORY(code);
    return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_FEATURE_NOT_SUPPORTED ||
           category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION || category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
           category == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE;
}

}  // namespace

Qualifier::Qualifier(PlanState* node, std::span<Node*> clauses, const ScanPlan& plan)
    : node_(node),
      context_(node->ps_ExprContext),
      placeholders_(makeParamList(0)),
      constant_memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan constants", ALLOCSET_SMALL_SIZES)),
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
    Node* compilable = extract_constants(expression, constants_);
    for (size_t i = constant_states_.size(); i < constants_.size(); ++i) {
        constant_states_.push_back(ExecInitExpr(as<Expr>(constants_[i].expression), node_));
    }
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
    ScanConstant& constant = constants_[index];
    if (constant.is_known) return constant.value;
    NullableDatum result{};
    result.value = ExecEvalExprSwitchContext(constant_states_[index], context_, &result.isnull);
    if (!result.isnull) {
        int16 length = 0;
        bool by_value = false;
        get_typlenbyval(exprType(constant.expression), &length, &by_value);
        const InContext in(constant_memory_);
        result.value = length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(result.value))
                                    : datumCopy(result.value, by_value, length);
    }
    constant.value = result;
    constant.is_known = true;
    program_ = nullptr;
    return result;
}

void Qualifier::try_constant(size_t index) {
    MemoryContext memory = CurrentMemoryContext;
    PG_TRY();
    { constant(index); }
    PG_CATCH();
    {
        MemoryContextSwitchTo(memory);
        if (!comes_from_values(geterrcode())) PG_RE_THROW();
        FlushErrorState();
    }
    PG_END_TRY();
}

void Qualifier::restart() {
    if (finisher_ != nullptr) finisher_->restart();
    if (constants_.empty() && finisher_ == nullptr) return;
    for (ScanConstant& constant : constants_) constant = {constant.expression, false, {}};
    for (Clause& clause : clauses_) {
        if (clause.compilable != nullptr) clause.refusal = nullptr;
        if (clause.memo != nullptr) clause.memo->forget();
    }
    MemoryContextReset(constant_memory_);
    program_ = nullptr;
    has_tried_constants_ = has_moved_clauses_ = false;
}

bool Qualifier::is_provisional() const {
    return std::any_of(constants_.begin(), constants_.end(), [](const ScanConstant& one) { return !one.is_known; }) ||
           std::any_of(clauses_.begin(), clauses_.end(), [](const Clause& one) { return one.memo != nullptr; });
}

const Program& Qualifier::program() {
    if (!has_tried_constants_) {
        for (size_t i = 0; i < constants_.size(); ++i) {
            if (is_harmless(constants_[i].expression, context_->ecxt_param_exec_vals)) try_constant(i);
        }
        has_tried_constants_ = true;
    }
    if (program_ == nullptr) compile();
    return *program_;
}

// Within a scan a clause only ever moves to the host, so rows that an earlier program passed are still right.
void Qualifier::compile() {
    MemoryContextReset(program_memory_);
    const InContext in(program_memory_);
    ClauseCompiler compiler(columns_, constants_, Translator::kExecuting);
    has_host_clauses_ = false;
    for (Clause& clause : clauses_) {
        const char* refusal = clause.refusal != nullptr ? nullptr
                              : clause.memo != nullptr  ? compiler.add(*clause.memo)
                                                        : compiler.add(clause.compilable, clause.promotable);
        if (refusal != nullptr) {
            clause.refusal = MemoryContextStrdup(constant_memory_, refusal);
            has_moved_clauses_ = true;
        }
        // Whatever follows a volatile subquery was refused by the planner.
        if (clause.refusal != nullptr) compiler.skip(contain_volatile_functions(clause.original));
        has_host_clauses_ = has_host_clauses_ || clause.refusal != nullptr;
    }
    if (finisher_ != nullptr) finisher_->compile(compiler);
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
    return Verdict::kPassed;
}

}  // namespace pg_gpu
