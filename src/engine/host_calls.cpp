#include "src/engine/host_calls.h"

#include "src/compiler/term_forms.h"
#include "src/compiler/time_functions.h"
#include "src/compiler/zones.h"
#include "src/engine/group_cells.h"
#include "src/engine/host_values.h"
#include "src/node_forms.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "executor/executor.h"
}

namespace pg_gpu {
namespace {

// An expression whose Vars number its inputs.
struct NumberedCall {
    NumberedCall(const Node* original, const Flow& flow) {
        Vector<ColumnId> columns;
        const auto number = [&](const auto& self, const Node* node) -> Node* {
            if (!IsA(node, Var)) return with_children(node, [&](const Node* child) { return self(self, child); });
            const size_t index = std::ranges::find(columns, as<Var>(node)->varattno) - columns.begin();
            if (index == columns.size()) {
                columns.push_back(as<Var>(node)->varattno);
                types.push_back(exprType(node));
            }
            return variable_like(static_cast<int>(index) + 1, node);
        };
        expression = as<Expr>(number(number, original));
        inputs = flow.columns.of(columns);
    }

    Expr* expression;
    Terms inputs;
    Vector<Oid> types;
};

// Where a call finds its inputs. An error leaves it, and what was prepared with it, of no further use.
class InputRow {
public:
    InputRow(const Engine& engine, const NumberedCall& call) : context(CreateStandaloneExprContext()) {
        TupleDesc description = CreateTemplateTupleDesc(static_cast<int>(call.types.size()));
        for (size_t i = 0; i < call.types.size(); ++i)
            TupleDescInitEntry(description, static_cast<AttrNumber>(i + 1), nullptr, call.types[i], -1, 0);
        context->ecxt_scantuple = MakeSingleTupleTableSlot(description, &TTSOpsVirtual);
        context->ecxt_param_list_info = engine.constants.parameters();
    }

    void load(const Downloads& inputs, uint32_t row) const {
        CHECK_FOR_INTERRUPTS();
        TupleTableSlot* slot = ExecClearTuple(context->ecxt_scantuple);
        for (int i = 0; i < slot->tts_tupleDescriptor->natts; ++i) {
            const NullableDatum input = inputs.datum(i, row);
            slot->tts_values[i] = input.value;
            slot->tts_isnull[i] = input.isnull;
        }
        ExecStoreVirtualTuple(slot);
    }

    ExprContext* const context;
};

// Goes on after the results so far, up to `end`.
void evaluate(const Engine& engine, const NumberedCall& call, const Downloads& inputs, uint32_t end,
              HostColumns& results) {
    const InputRow row(engine, call);
    ExprState* state = ExecInitExprWithParams(call.expression, engine.constants.parameters());
    while (results.rows() < end && engine.device.is_working()) {
        const InContext in(row.context->ecxt_per_tuple_memory);
        row.load(inputs, static_cast<uint32_t>(results.rows()));
        NullableDatum result{};
        result.value = ExecEvalExpr(state, row.context, &result.isnull);
        results.add(result);
        ResetExprContext(row.context);
    }
    FreeExprContext(row.context, true);
}

void evaluate_sets(const Engine& engine, const NumberedCall& call, const Downloads& inputs, uint32_t end,
                   HostColumns& values, HostColumns& ends) {
    const InputRow row(engine, call);
    SetExprState* state = ExecInitFunctionResultSet(call.expression, row.context, nullptr);
    MemoryContext of_set = AllocSetContextCreate(CurrentMemoryContext, "GpuQuery set", ALLOCSET_DEFAULT_SIZES);
    while (ends.rows() <= end && engine.device.is_working()) {
        {
            const InContext in(of_set);
            row.load(inputs, static_cast<uint32_t>(ends.rows() - 1));
        }
        for (ExprDoneCond more = ExprMultipleResult; more == ExprMultipleResult && engine.device.is_working();) {
            CHECK_FOR_INTERRUPTS();
            const InContext in(row.context->ecxt_per_tuple_memory);
            NullableDatum result{};
            result.value = ExecMakeFunctionResultSet(state, row.context, of_set, &result.isnull, &more);
            if (more != ExprEndResult) values.add(result);
            ResetExprContext(row.context);
        }
        ends.add_value(pack(static_cast<int64_t>(values.rows())));
        if (engine.device.is_working()) MemoryContextReset(of_set);
    }
    FreeExprContext(row.context, true);
}

bool has_zone_table(const Node* node) {
    const FuncExpr* call = as<FuncExpr>(node);
    return IsA(node, FuncExpr) && takes_zone_name(call) &&
           exprType(each(call->args)[zone_argument_of(call)]) == BYTEAOID;
}

}  // namespace

DistinctInputs::DistinctInputs(Engine& engine, Flow& all, const Terms& terms, std::span<const Oid> types,
                               const Term* guard) {
    engine.settle(all);
    Flow rows = all;
    if (guard != nullptr) rows.add_clause(guard);
    KeyTerms keys;
    for (size_t i = 0; i < terms.size(); ++i) keys.push_back(identity_key(terms[i], types[i]));
    if (keys.empty()) keys.push_back({integer_term(0), KeyForm::kInteger});
    Groups groups(engine, rows, keys, Groups::kUnknown);
    Terms kept = terms;
    kept.push_back(groups.cell);
    flow = engine.flow_over(engine.store(groups.firsts, kept));
    for (uint32_t i = 0; i < terms.size(); ++i) values.push_back(Engine::column_of(flow, i));
    const Engine::Piece piece{&flow, {flow.position()}, Engine::column_of(flow, static_cast<uint32_t>(terms.size()))};
    slot = engine.remember(rows, engine.store({&piece, 1}, groups.cell_count).gather(0, groups.cell));
    if (guard == nullptr) slot = up_to(slot, flow.rows);
}

namespace {

// The value, and whether the host has computed it.
std::pair<const Term*, const Term*> call_where(Engine& engine, Flow& flow, const Node* expression, const Term* guard) {
    const NumberedCall call(expression, flow);
    if (!limits::kHostCallInputs.allows(call.inputs.size())) engine.device.fail(limits::kHostCallInputs.refusal);
    const DistinctInputs distinct(engine, flow, call.inputs, call.types, guard);
    HostColumns results(engine.device, exprType(expression));
    Downloads inputs(engine, distinct.flow, distinct.values, call.types);
    size_t errors = 0;
    inputs.for_each_batch([&](uint32_t first, uint32_t count) {
        while (results.rows() < first + count && engine.device.is_working()) {
            if (try_in_subtransaction([&] { evaluate(engine, call, inputs, first + count, results); })) continue;
            if (results.rows() < first + count) results.add_value(absent(undecided));
            if (!limits::kHostCallErrors.allows(++errors)) engine.device.fail(limits::kHostCallErrors.refusal);
        }
    });
    return {results.upload().gather(0, distinct.slot), is_present_term(distinct.slot)};
}

}  // namespace

const Term* call_on_host(Engine& engine, Flow& flow, const Node* expression, const Term* guard) {
    return call_where(engine, flow, expression, guard).first;
}

// A value that has found no scratch memory may find some the next time, so it is not asked again whether it is open.
const Term* decide_on_host(Engine& engine, Flow flow, const Node* expression, const Term* term) {
    if (any_node(expression, has_zone_table)) return term;
    const Term* is_open = is_undecided_term(term);
    Flow open = flow;
    open.add_clause(is_open);
    engine.settle(open);
    if (open.rows == 0) return term;
    engine.device.count_rechecked(open.rows);
    const auto [value, is_known] = call_where(engine, flow, expression, is_open);
    return if_else(is_known, value, term);
}

const Term* zones_on_host(Engine& engine, Flow& flow, const Node* zone) {
    const Oid type = getBaseType(exprType(zone));
    const DistinctInputs distinct(engine, flow, {engine.term_of(zone, flow)}, {&type, 1});
    HostColumns tables(engine.device, BYTEAOID);
    Downloads zones(engine, distinct.flow, distinct.values, {&type, 1});
    zones.for_each_row([&](uint32_t row) {
        const NullableDatum given = zones.datum(0, row);
        const std::optional<Bytes> table = given.isnull ? std::nullopt : zone_table(given.value, type);
        tables.add_value(table ? pack(*table) : absent(given.isnull ? null : undecided));
    });
    return tables.upload().gather(0, distinct.slot);
}

HostSets sets_on_host(Engine& engine, Flow& flow, const Node* expression) {
    const NumberedCall call(expression, flow);
    const DistinctInputs distinct(engine, flow, call.inputs, call.types);
    HostColumns values(engine.device, exprType(expression));
    HostColumns ends(engine.device, INT8OID);
    ends.add_value(pack<int64_t>(0));
    Downloads inputs(engine, distinct.flow, distinct.values, call.types);
    inputs.for_each_batch([&](uint32_t first, uint32_t count) {
        if (!try_in_subtransaction([&] { evaluate_sets(engine, call, inputs, first + count, values, ends); }))
            engine.device.fail("a function that returns a set raised an error");
    });
    const StoredRows bounds = ends.upload();
    const Term* first = bounds.gather(0, distinct.slot);
    return {values.upload(), first, minus(bounds.gather(0, plus(distinct.slot, 1)), first)};
}

}  // namespace pg_gpu
