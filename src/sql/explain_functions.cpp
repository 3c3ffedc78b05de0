// gpu_explain() and gpu_expressions().
#include "src/compiler/allow_list.h"
#include "src/planner/explanation.h"
#include "src/runtime/shared_state.h"
#include "src/sql/result_rows.h"

extern "C" {
#include "executor/executor.h"
#include "tcop/tcopprot.h"
#include "utils/fmgrprotos.h"
}

namespace pg_gpu {
namespace {

void check_privileges(const PlannedStmt* statement) {
#if PG_VERSION_NUM >= 160000
    ExecCheckPermissions(statement->rtable, statement->permInfos, true);
#else
    ExecCheckRTPerms(statement->rtable, true);
#endif
}

// An error's position is in the argument, not in the statement that the client sent.
void point_into(void* text) {
    const int position = geterrposition();
    if (position <= 0) return;
    errposition(0);
    internalerrposition(position);
    internalerrquery(static_cast<const char*>(text));
}

}  // namespace

SQL_FUNCTION(gpu_explain) {
    wait_for_devices();
    const char* text = c_string_of(PG_GETARG_DATUM(0));
    ErrorContextCallback context{error_context_stack, point_into, as<char>(text)};
    error_context_stack = &context;
    const List* statements = pg_parse_query(text);
    if (list_length(statements) != 1) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("gpu_explain takes exactly one statement"));
    }
    auto* parameter_types = static_cast<Oid*>(palloc0(sizeof(Oid)));
    int parameter_count = 0;
    const List* queries = pg_analyze_and_rewrite_varparams(each<RawStmt>(statements)[0], text, &parameter_types,
                                                           &parameter_count, nullptr);
    Explanation explanation;
    for (Query* query : each<Query>(queries)) {
        if (query->commandType == CMD_UTILITY) {
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("gpu_explain takes a SELECT, INSERT, UPDATE, DELETE or MERGE statement"));
        }
        check_privileges(explanation.plan(query, text));
    }
    error_context_stack = context.previous;
    ResultRows rows(fcinfo, 4);
    for (const Explanation::Note& note : explanation.notes()) {
        const auto name = [&] {
            return DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(note.relation)));
        };
        rows.text_or_null(OidIsValid(note.relation) ? name() : nullptr)
            .text(note.clause)
            .datum(BoolGetDatum(note.reason() == nullptr))
            .text_or_null(note.reason());
    }
    return 0;
}

SQL_FUNCTION(gpu_expressions) {
    ResultRows rows(fcinfo, 3);
    for (const Recipe& recipe : all_recipes()) rows.text("function").datum(ObjectIdGetDatum(recipe.function)).null();
    for (const Ordering& ordering : all_orderings()) {
        rows.text(ordering.order->has_order() ? "comparison" : "equality")
            .datum(ObjectIdGetDatum(ordering.function))
            .null();
    }
    for (const TextCast& cast : all_text_casts()) {
        if (cast.to_text.operation) rows.text("cast to text").null().datum(ObjectIdGetDatum(cast.type));
        rows.text("cast from text").null().datum(ObjectIdGetDatum(cast.type));
    }
    return 0;
}

}  // namespace pg_gpu
