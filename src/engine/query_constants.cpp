#include "src/engine/query_constants.h"

#include "src/node_walk.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "executor/executor.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {

Node* QueryConstants::extract(const Node* expression) {
    const size_t earlier = constants_.size();
    Node* compilable = extract_constants(expression, constants_);
    for (ScanConstant& constant : std::span(constants_).subspan(earlier)) {
        const std::optional<NullableDatum> value = value_of(constant.expression);
        constant = {constant.expression, value.has_value(), value.value_or(NullableDatum{})};
    }
    return compilable;
}

std::optional<NullableDatum> QueryConstants::value_of(const Node* expression) {
    std::optional<NullableDatum> found;
    // An error would take a function's own context with it, so each value has a new one.
    const auto evaluate = [&] {
        ExprContext* context = CreateStandaloneExprContext();
        context->ecxt_param_list_info = node_->state->es_param_list_info;
        NullableDatum result{};
        result.value = ExecEvalExpr(ExecInitExprWithParams(as<Expr>(expression), context->ecxt_param_list_info),
                                    context, &result.isnull);
        if (!result.isnull && get_typlen(exprType(expression)) == -1)
            result.value = PointerGetDatum(PG_DETOAST_DATUM(result.value));
        found = result;
    };
    if (is_harmless(expression, nullptr)) {
        ignoring_errors_of_values(evaluate);
    } else if (!try_in_subtransaction(evaluate)) {
        found.reset();
    }
    return found;
}

}  // namespace pg_gpu
