#include "src/compiler/aggregates.h"

#include "src/node_walk.h"

extern "C" {
#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

struct Summation {
    Oid function;
    PartialColumn::Form form;
    GroupInput::Kind kind;
};

// clang-format off
constexpr Summation kSummations[] = {
    {F_COUNT_, PartialColumn::kCount, GroupInput::kPresence}, {F_COUNT_ANY, PartialColumn::kCount, GroupInput::kPresence},
    {F_SUM_INT2, PartialColumn::kIntegerSum, GroupInput::kIntegerSum}, {F_AVG_INT2, PartialColumn::kIntegerAverage, GroupInput::kIntegerSum},
    {F_SUM_INT4, PartialColumn::kIntegerSum, GroupInput::kIntegerSum}, {F_AVG_INT4, PartialColumn::kIntegerAverage, GroupInput::kIntegerSum},
    {F_SUM_INT8, PartialColumn::kBigintState, GroupInput::kIntegerSum}, {F_AVG_INT8, PartialColumn::kBigintState, GroupInput::kIntegerSum},
    {F_SUM_NUMERIC, PartialColumn::kNumericState, GroupInput::kDecimalSum}, {F_AVG_NUMERIC, PartialColumn::kNumericState, GroupInput::kDecimalSum},
    {F_SUM_FLOAT4, PartialColumn::kFloatSum, GroupInput::kFloatSum}, {F_AVG_FLOAT4, PartialColumn::kFloatAverage, GroupInput::kFloatSum},
    {F_SUM_FLOAT8, PartialColumn::kFloatSum, GroupInput::kFloatSum}, {F_AVG_FLOAT8, PartialColumn::kFloatAverage, GroupInput::kFloatSum},
};
// clang-format on

GroupInput::Kind key_kind(const TypeLayout& layout) {
    return holds_bytes(layout.storage) ? GroupInput::kBytesKey
           : uses_high(layout.storage) ? GroupInput::kWideKey
                                       : GroupInput::kKey;
}

// min, max, bool_and and bool_or name the operator by which they pick a value, and their state is that value.
Oid picking_operator(Oid function) {
    HeapTuple row = function < FirstGenbkiObjectId ? SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function)) : nullptr;
    if (row == nullptr) return InvalidOid;
    const Oid operator_oid = as<FormData_pg_aggregate>(GETSTRUCT(row))->aggsortop;
    ReleaseSysCache(row);
    return operator_oid;
}

// The device keeps an extreme of a number. Of anything else it lists the distinct values, for PostgreSQL to pick from.
GroupInput::Kind extreme_kind(Oid operator_oid, const TypeLayout& layout) {
    const std::optional<Comparison> comparison = find_comparison(operator_oid);
    if (!comparison || comparison->ordering->left.operation || layout.storage > Storage::kDecimal)
        return key_kind(layout);
    const GroupInput::Kind least = layout.storage == Storage::kInteger   ? GroupInput::kLeastInteger
                                   : layout.storage == Storage::kDecimal ? GroupInput::kLeastDecimal
                                                                         : GroupInput::kLeastFloat;
    return static_cast<GroupInput::Kind>(least + (comparison->relations == kLess ? 0 : 1));
}

Node* only_when(Node* condition, Node* value) {
    if (condition == nullptr) return value;
    CaseWhen* branch = makeNode(CaseWhen);
    branch->expr = as<Expr>(condition);
    branch->result = as<Expr>(value);
    CaseExpr* choice = makeNode(CaseExpr);
    choice->casetype = exprType(value);
    choice->casecollid = exprCollation(value);
    choice->args = lappend(NIL, branch);
    choice->defresult = as<Expr>(makeNullConst(choice->casetype, -1, choice->casecollid));
    return as<Node>(choice);
}

// What count() counts. It is known even of a value that the device cannot read.
Node* presence_of(Node* argument) {
    Node* present = makeBoolConst(true, false);
    if (argument == nullptr) return present;
    NullTest* test = makeNode(NullTest);
    test->arg = as<Expr>(argument);
    test->nulltesttype = IS_NOT_NULL;
    return only_when(as<Node>(test), present);
}

struct Need {
    PartialColumn::Form form;
    AggregateInput input;
};

std::optional<Need> need_of(Node* output) {
    if (!IsA(output, Aggref)) {
        const TypeLayout layout = TypeLayout::of(exprType(output));
        return Need{PartialColumn::kValue, {output, key_kind(layout), layout}};
    }
    const Aggref& call = *as<Aggref>(output);
    if (call.aggorder != NIL || call.aggdistinct != NIL || call.aggkind != AGGKIND_NORMAL || list_length(call.args) > 1)
        return std::nullopt;
    Node* argument = call.args == NIL ? nullptr : as<Node>(each<TargetEntry>(call.args)[0]->expr);
    const auto* summation = std::find_if(std::begin(kSummations), std::end(kSummations),
                                         [&](auto row) { return row.function == call.aggfnoid; });
    const bool is_summation = summation != std::end(kSummations);
    if (is_summation && summation->kind == GroupInput::kPresence) {
        if (argument == nullptr && call.aggfilter == nullptr) return Need{PartialColumn::kRowCount, {}};
        argument = presence_of(argument);
    }
    const Oid picker = is_summation ? InvalidOid : picking_operator(call.aggfnoid);
    if (!is_summation && !OidIsValid(picker)) return std::nullopt;
    const TypeLayout layout = TypeLayout::of(exprType(argument));
    return Need{is_summation ? summation->form : PartialColumn::kValue,
                {only_when(as<Node>(call.aggfilter), argument),
                 is_summation ? summation->kind : extreme_kind(picker, layout), layout}};
}

// The host rebuilds a key from its bytes, which a value from inside a jsonb document is not enough for.
bool can_be_key(const AggregateInput& input) {
    return input.layout.length >= -1 && (input.layout.base_type != JSONBOID || IsA(input.expression, Var));
}

}  // namespace

AggregateLayout::AggregateLayout(const List* outputs) {
    if (!limits::kGroupOutputs.allows(list_length(outputs))) {
        refusal = limits::kGroupOutputs.refusal;
        return;
    }
    Vector<Need> needs;
    for (Node* output : each(outputs)) {
        const std::optional<Need> need = need_of(output);
        if (!need || (need->form == PartialColumn::kValue && !can_be_key(need->input))) {
            refusal = "an aggregate or key is not supported on the device";
            return;
        }
        needs.push_back(*need);
    }
    columns.resize(needs.size());
    for (const bool keys : {true, false}) {
        for (size_t i = 0; i < needs.size(); ++i) {
            const AggregateInput& wanted = needs[i].input;
            columns[i].form = needs[i].form;
            if (wanted.expression == nullptr || (wanted.kind < GroupInput::kPresence) != keys) continue;
            auto input = std::find_if(inputs.begin(), inputs.end(), [&](const AggregateInput& other) {
                return other.kind == wanted.kind && equal(other.expression, wanted.expression);
            });
            if (input == inputs.end()) input = inputs.insert(input, wanted);
            columns[i].input = static_cast<uint32_t>(input - inputs.begin());
        }
    }
    if (!limits::kGroupInputs.allows(inputs.size())) {
        refusal = limits::kGroupInputs.refusal;
    } else if (!limits::kAccumulators.allows(grouping().accumulator_count)) {
        refusal = limits::kAccumulators.refusal;
    }
}

Grouping AggregateLayout::grouping() const {
    Grouping grouping{0, 0, 1, {}};
    for (const AggregateInput& input : inputs) {
        const GroupInput entry{0, input.kind, static_cast<uint8_t>(grouping.accumulator_count)};
        grouping.inputs[grouping.input_count++] = entry;
        grouping.key_count += input.kind < GroupInput::kPresence ? 1 : 0;
        grouping.accumulator_count += entry.accumulator_count();
    }
    return grouping;
}

void AggregateLayout::translate(Translator& translator, std::span<Node* const> expressions) const {
    ProgramBuilder& builder = translator.builder();
    builder.retire_undecided();
    Vector<Operand> operands;
    for (const Node* expression : expressions) {
        operands.push_back(translator.translate(expression));
        if (operands.back().accuracy != Operand::Accuracy::kExact)
            builder.refuse("an aggregate needs every digit of a function");
    }
    builder.aggregate(grouping(), operands);
}

}  // namespace pg_gpu
