#include "src/engine/assembled_aggregates.h"

#include "src/compiler/term_forms.h"
#include "src/engine/host_values.h"
#include "src/engine/keys.h"
#include "src/engine/sorting.h"
#include "src/node_walk.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "parser/parse_agg.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

// One aggregate's functions, and its state for one group. They are called as a window would call them, since that asks
// only for a memory context.
class Transitions {
public:
    explicit Transitions(const Aggref* call)
        : memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuQuery aggregate", ALLOCSET_DEFAULT_SIZES)) {
        WindowAggState* caller = makeNode(WindowAggState);
        caller->curaggcontext = memory_;
        HeapTuple row = SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
        const auto& form = *as<FormData_pg_aggregate>(GETSTRUCT(row));
        std::array<Oid, FUNC_MAX_ARGS> types{};
        const int count = get_aggregate_argtypes(as<Aggref>(call), types.data());
        const Oid state_type = resolve_aggregate_transtype(call->aggfnoid, form.aggtranstype, types.data(), count);
        get_typlenbyval(state_type, &state_length_, &is_by_value_);
        const auto prepare = [&](Oid function, Expr* expression, int arguments) {
            auto* info = make<FmgrInfo>();
            fmgr_info(function, info);
            fmgr_info_set_expr(as<Node>(expression), info);
            auto* prepared = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(arguments)));
            InitFunctionCallInfoData(*prepared, info, static_cast<short>(arguments), call->inputcollid,
                                     as<Node>(caller), nullptr);
            for (int i = 0; i < arguments; ++i) prepared->args[i].isnull = true;
            return prepared;
        };
        Expr* expression = nullptr;
        build_aggregate_transfn_expr(types.data(), count, 0, call->aggvariadic, state_type, call->inputcollid,
                                     form.aggtransfn, InvalidOid, &expression, nullptr);
        step_ = prepare(form.aggtransfn, expression, count + 1);
        if (OidIsValid(form.aggfinalfn)) {
            const int arguments = form.aggfinalextra ? count + 1 : 1;
            build_aggregate_finalfn_expr(types.data(), arguments, state_type, call->aggtype, call->inputcollid,
                                         form.aggfinalfn, &expression);
            final_ = prepare(form.aggfinalfn, expression, arguments);
        }
        const Datum text = SysCacheGetAttr(AGGFNOID, row, Anum_pg_aggregate_agginitval, &initial_.isnull);
        if (!initial_.isnull) {
            Oid input = InvalidOid;
            Oid parameter = InvalidOid;
            getTypeInputInfo(state_type, &input, &parameter);
            initial_.value = OidInputFunctionCall(input, c_string_of(text), parameter, -1);
        }
        restart();
    }

    // The arguments are the columns after the first.
    void add(const Downloads& rows, uint32_t row) {
        for (int i = 1; i < step_->nargs; ++i) step_->args[i] = rows.datum(i, row);
        // A strict function passes over NULLs, and starts from the first value if it has no other start.
        if (step_->flinfo->fn_strict) {
            if (std::any_of(step_->args + 1, step_->args + step_->nargs, [](NullableDatum one) { return one.isnull; }))
                return;
            if (std::exchange(awaits_value_, false)) return keep(step_->args[1]);
            if (state_.isnull) return;
        }
        keep(call(step_));
    }

    // The result lasts until the restart.
    NullableDatum finish() {
        if (final_ == nullptr) return state_;
        return final_->flinfo->fn_strict && (state_.isnull || final_->nargs > 1) ? NullableDatum{0, true}
                                                                                 : call(final_);
    }

    void restart() {
        MemoryContextReset(memory_);
        state_ = {0, true};
        keep(initial_);
        awaits_value_ = initial_.isnull;
    }

    [[nodiscard]] size_t bytes() const { return MemoryContextMemAllocated(memory_, true); }

private:
    NullableDatum call(FunctionCallInfo function) const {
        function->args[0] = state_;
        function->isnull = false;
        const Datum result = FunctionCallInvoke(function);
        return {result, function->isnull};
    }

    void keep(NullableDatum state) {
        if (!is_by_value_ && !state.isnull && (state_.isnull || state.value != state_.value)) {
            const InContext in(memory_);
            state.value = datumCopy(state.value, false, state_length_);
            if (!state_.isnull) pfree(DatumGetPointer(state_.value));
        }
        state_ = state;
    }

    MemoryContext memory_;
    FunctionCallInfo step_;
    FunctionCallInfo final_ = nullptr;
    int16 state_length_ = 0;
    bool is_by_value_ = false;
    NullableDatum initial_{};
    NullableDatum state_{};
    bool awaits_value_ = false;
};

class Assembled final : public Aggregate {
public:
    Assembled(Pass& pass, AggregateCall call) : pass_(pass), call_(std::move(call)) {}

    // The results are those of the cells that have rows, and then that of no rows.
    const Term* result() override {
        Engine& engine = pass_.engine;
        const std::array<Oid, 2> types{INT8OID, call_.source->aggtype};
        HostColumns results(engine.device, types);
        Downloads rows = sorted_rows();
        Transitions transitions(call_.source);
        std::optional<int64_t> cell;
        const auto finish = [&] {
            const NullableDatum result = transitions.finish();
            results.add_value(pack(*cell));
            results.add(result);
            transitions.restart();
        };
        rows.for_each_batch([&](uint32_t first, uint32_t count) {
            attempt([&](MemoryContext of_row) {
                for (uint32_t row = first; row < first + count && engine.device.is_working(); ++row) {
                    CHECK_FOR_INTERRUPTS();
                    if (cell && *cell != rows.value(0, row).low) finish();
                    cell = rows.value(0, row).low;
                    transitions.add(rows, row);
                    MemoryContextReset(of_row);
                    if (!limits::kHostBytes.allows(transitions.bytes())) engine.device.fail(limits::kHostBytes.refusal);
                }
            });
        });
        attempt([&](MemoryContext /*of_row*/) {
            if (cell) finish();
            cell = pass_.cells.cell_count;
            finish();
        });
        const StoredRows stored = results.upload();
        const Term* found = search_term(stored.columns[0], stored.rows, pass_.cells.cell, false);
        const Term* is_own = compared(stored.gather(0, found), kEqual, pass_.cells.cell);
        return stored.gather(1, up_to(if_else(is_own, found, integer_term(int64_t{stored.rows} - 1)), stored.rows));
    }

private:
    void attempt(const auto& work) const {
        if (!pass_.engine.device.is_working()) return;
        MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "GpuQuery row", ALLOCSET_DEFAULT_SIZES);
        const bool has_run = try_in_subtransaction([&] {
            const InContext in(memory);
            work(memory);
        });
        if (!has_run) pass_.engine.device.fail("an aggregate raised an error");
    }

    // DISTINCT sorts too, first by any ORDER BY.
    Downloads sorted_rows() {
        Engine& engine = pass_.engine;
        const Aggref* source = call_.source;
        Flow flow = pass_.rows_where(call_.filter);
        Vector<OrderTerm> keys{rising(pass_.cells.cell)};
        for (const SortGroupClause* clause :
             each<SortGroupClause>(source->aggdistinct != NIL ? source->aggdistinct : source->aggorder))
            keys.push_back(order_of(
                engine, flow, {call_.arguments[argument_index(source, clause)], clause->sortop, clause->nulls_first}));
        Terms terms{pass_.cells.cell};
        Vector<Oid> types{INT8OID};
        for (const Node* argument : std::span(call_.arguments).first(list_length(source->aggargtypes))) {
            terms.push_back(engine.term_of(argument, flow));
            types.push_back(exprType(argument));
        }
        const SortedRows sorted = sort_terms(engine, flow, terms, keys);
        for (size_t i = 0; i < terms.size(); ++i) terms[i] = sorted.term(i);
        return {engine, sorted.flow, terms, types};
    }

    Pass& pass_;
    AggregateCall call_;
};

}  // namespace

Aggregate* plan_assembled(Pass& pass, const AggregateCall& call) { return make<Assembled>(pass, call); }

}  // namespace pg_gpu
