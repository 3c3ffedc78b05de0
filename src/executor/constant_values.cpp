#include "src/executor/constant_values.h"

#include "src/compiler/enums.h"
#include "src/compiler/kinds/trigrams/similarity.h"
#include "src/node_walk.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "executor/executor.h"
#include "utils/datum.h"
#include "utils/guc.h"
}

namespace pg_gpu {

ConstantValues::Surroundings ConstantValues::Surroundings::now() {
    return {session_timezone, GetConfigOption("timezone_abbreviations", false, false), DateStyle,
            pg_gpu::enum_changes(), pg_gpu::similarity_threshold()};
}

ConstantValues::ConstantValues(PlanState* node)
    : node_(node), memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan constants", ALLOCSET_SMALL_SIZES)) {}

Node* ConstantValues::extract(const Node* expression) {
    may_change_ = may_change_ || reads_settings(expression);
    Node* compilable = extract_constants(expression, constants_);
    for (const ScanConstant& constant : std::span(constants_).subspan(sources_.size())) {
        Source& source = sources_.emplace_back(
            Source{ExecInitExpr(as<Expr>(constant.expression), node_), reads_settings(constant.expression), 0, false});
        get_typlenbyval(exprType(constant.expression), &source.length, &source.by_value);
    }
    return compilable;
}

bool ConstantValues::are_known() const {
    return std::ranges::all_of(constants_, [](const ScanConstant& one) { return one.is_known; });
}

void ConstantValues::note_surroundings() {
    if (!may_change_ || surroundings_) return;
    Surroundings& noted = surroundings_.emplace(Surroundings::now());
    noted.zone_abbreviations = MemoryContextStrdup(memory_, GetConfigOption("timezone_abbreviations", false, false));
}

NullableDatum ConstantValues::evaluate(size_t index) {
    const InContext in(node_->ps_ExprContext->ecxt_per_tuple_memory);
    NullableDatum result{};
    result.value = ExecEvalExpr(sources_[index].state, node_->ps_ExprContext, &result.isnull);
    if (!result.isnull && sources_[index].length == -1) result.value = PointerGetDatum(PG_DETOAST_DATUM(result.value));
    return result;
}

NullableDatum ConstantValues::value(size_t index) {
    ScanConstant& constant = constants_[index];
    if (constant.is_known) return constant.value;
    note_surroundings();
    NullableDatum result = evaluate(index);
    const InContext in(memory_);
    if (!result.isnull) result.value = datumCopy(result.value, sources_[index].by_value, sources_[index].length);
    constant = {constant.expression, true, result};
    return result;
}

void ConstantValues::try_harmless() {
    note_surroundings();
    for (size_t i = 0; i < constants_.size(); ++i) {
        if (!constants_[i].is_known && is_harmless(constants_[i].expression, node_->state->es_param_exec_vals))
            ignoring_errors_of_values([&] { value(i); });
    }
}

void ConstantValues::forget() {
    for (ScanConstant& constant : constants_) constant = {constant.expression, false, {}};
    surroundings_.reset();
    MemoryContextReset(memory_);
}

bool ConstantValues::has_its_value(size_t index) {
    const NullableDatum known = constants_[index].value;
    const NullableDatum now = evaluate(index);
    return known.isnull == now.isnull &&
           (now.isnull || datumIsEqual(known.value, now.value, sources_[index].by_value, sources_[index].length));
}

// The error that a user's function now raises is for the next row to meet, if there is one.
bool ConstantValues::has_its_value_in_subtransaction(size_t index) {
    bool is_same = false;
    if (try_in_subtransaction([&] { is_same = has_its_value(index); })) return is_same;
    // A function that was interrupted may have left its own state half done.
    const InContext in(node_->state->es_query_cxt);
    sources_[index].state = ExecInitExpr(as<Expr>(constants_[index].expression), node_);
    return false;
}

bool ConstantValues::still_hold() {
    if (surroundings_ && *surroundings_ != Surroundings::now()) return false;
    const ParamExecData* computed = node_->state->es_param_exec_vals;
    for (size_t i = 0; i < constants_.size(); ++i) {
        if (!constants_[i].is_known || !sources_[i].may_change) continue;
        bool is_same = false;
        if (is_harmless(constants_[i].expression, computed)) {
            ignoring_errors_of_values([&] { is_same = has_its_value(i); });
        } else if (!awaits_subquery(constants_[i].expression, computed)) {
            is_same = has_its_value_in_subtransaction(i);
        }
        if (!is_same) return false;
    }
    return true;
}

}  // namespace pg_gpu
