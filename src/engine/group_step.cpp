// Each aggregate asks for accumulators, and once those are filled its result is a term that reads them.
#include "src/engine/group_step.h"

#include "src/compiler/aggregate_calls.h"
#include "src/engine/group_cells.h"
#include "src/engine/sort_step.h"
#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
}

namespace pg_gpu {
namespace {

// The scale that a numeric's values most likely have. A wrong guess costs a second pass.
int likely_scale(Engine& engine, const Node* expression, const ColumnTerms& columns) {
    if (exprType(expression) != NUMERICOID) return 0;
    if (IsA(expression, Var) || IsA(expression, Const)) {
        const Bounds tags = engine.term_of(expression, columns)->shape.tag;
        return tags.least <= kMaxScale ? static_cast<int>(tags.least) : 0;
    }
    const bool is_product = IsA(expression, OpExpr) && as<OpExpr>(expression)->opfuncid == F_NUMERIC_MUL;
    const bool is_sum = IsA(expression, OpExpr) && (as<OpExpr>(expression)->opfuncid == F_NUMERIC_ADD ||
                                                    as<OpExpr>(expression)->opfuncid == F_NUMERIC_SUB);
    int scale = 0;
    const auto include = [&](const Node* part) {
        const int own = likely_scale(engine, part, columns);
        scale = is_product ? scale + own : std::max(scale, own);
    };
    if (is_product || is_sum) std::ranges::for_each(each(as<OpExpr>(expression)->args), include);
    if (IsA(expression, CoalesceExpr)) std::ranges::for_each(each(as<CoalesceExpr>(expression)->args), include);
    if (IsA(expression, CaseExpr)) {
        for (const CaseWhen* branch : each<CaseWhen>(as<CaseExpr>(expression)->args)) include(as<Node>(branch->result));
        include(as<Node>(as<CaseExpr>(expression)->defresult));
    }
    return std::min(scale, kMaxScale);
}

// The accumulators that one pass over some rows fills.
class Pass {
public:
    size_t ask(const Accumulated& wanted) {
        const auto found = std::ranges::find_if(
            values, [&](const Accumulated& other) { return other.kind == wanted.kind && other.value == wanted.value; });
        if (found != values.end()) return found - values.begin();
        values.push_back(wanted);
        return values.size() - 1;
    }

    [[nodiscard]] const Term* read(size_t index, Primitive reader, const Shape& shape) const {
        return table_term(reader, {cell}, shape, filled->column(index));
    }

    Vector<Accumulated> values;
    const Accumulators* filled = nullptr;
    const Term* cell = nullptr;
};

// The term of each distinct argument, so that aggregates of the same one share their accumulators.
class Arguments {
public:
    Arguments(Engine& engine, const Flow& flow) : engine_(engine), flow_(flow) {}

    const Term* of(const Node* expression) {
        if (expression == nullptr) return every_row;
        for (const auto& [other, term] : known_) {
            if (equal(other, expression)) return term;
        }
        return known_.emplace_back(expression, engine_.term_of(expression, flow_.columns)).second;
    }

    const Term* const every_row = integer_term(1);

private:
    Engine& engine_;
    const Flow& flow_;
    Vector<std::pair<const Node*, const Term*>> known_;
};

class Aggregate {
public:
    Aggregate(Engine& engine, Flow& flow, const Aggref* source, Arguments& arguments, bool has_keys, Pass& pass)
        : engine_(engine),
          flow_(flow),
          call_(AggregateCall::of(source).value_or(AggregateCall{})),
          input_type_(call_.argument != nullptr ? getBaseType(exprType(call_.argument)) : InvalidOid),
          result_type_(source->aggtype),
          value_(arguments.of(call_.argument)),
          pass_(OidIsValid(call_.distinct) ? *make<Pass>() : pass) {
        const bool is_never_null = value_->shape.is_always_present();
        bool needs_count = call_.kind != AggregateCall::kSum && call_.kind != AggregateCall::kExtreme;
        if (call_.kind == AggregateCall::kExtreme) {
            order_ = OrderTerm::of(value_, input_type_, call_.order, false);
            main_ = pass_.ask({Accumulator::kLeast, rank_ = order_.rank()});
            needs_count = is_rank_enough() && !(is_never_null && has_keys);
        } else if (call_.kind != AggregateCall::kCount) {
            main_ = pass_.ask(summand());
            needs_count = needs_count || (sum_kind_ == Accumulator::kSum && !(is_never_null && has_keys));
        }
        if (needs_count) count_ = pass_.ask({Accumulator::kCount, is_never_null ? arguments.every_row : value_});
    }

    const Term* result(const Groups& groups, double expected_groups) {
        if (OidIsValid(call_.distinct)) add_distinct_values(groups, expected_groups);
        const Term* count =
            count_ ? pass_.read(*count_, op<read_accumulator>, Shape::integers(0, flow_.rows)) : nullptr;
        if (call_.kind == AggregateCall::kCount) return count;
        if (call_.kind == AggregateCall::kExtreme)
            return is_rank_enough() ? unless_none(extreme(), count) : picked_value(groups);
        if (call_.kind == AggregateCall::kSum) return sum(count);
        if (sum_kind_ != Accumulator::kFloatSum)
            return operation_term(op<divide_decimals>,
                                  {sum(count), operation_term(op<with_scale>, {count}, Shape::any())}, Shape::any());
        // PostgreSQL starts from zero, so the average of minus zeros has no sign.
        const Term* total =
            operation_term(op<add_floats<double>>, {sum(count), literal_term(pack(0.0))}, Shape::any_integer());
        return operation_term(op<divide_floats<double>>,
                              {total, operation_term(op<integer_to_float<double>>, {count}, Shape::any_integer())},
                              Shape::any_integer());
    }

private:
    Accumulated summand() {
        const std::optional<uint8_t> scale = input_type_ == NUMERICOID ? plain_scale(*value_) : 0;
        if (input_type_ == FLOAT4OID || input_type_ == FLOAT8OID) return {sum_kind_ = Accumulator::kFloatSum, value_};
        if (scale && uint128_t{value_->shape.low.magnitude()} * flow_.rows <= INT64_MAX) {
            scale_ = *scale;
            return {sum_kind_ = Accumulator::kSum, value_};
        }
        const Term* number =
            input_type_ == NUMERICOID ? value_ : operation_term(op<with_scale>, {value_}, Shape::any());
        return {sum_kind_ = Accumulator::kDecimalSum, number,
                static_cast<uint8_t>(likely_scale(engine_, call_.argument, flow_.columns))};
    }

    static const Term* unless_none(const Term* value, const Term* count) {
        if (count == nullptr) return value;
        return operation_term(op<choose>, {count, value, literal_term(absent(null))},
                              value->shape.absent_with(Shape::of(absent(null))));
    }

    static const Term* as_decimal(const Term* units, uint8_t scale) {
        return operation_term(op<with_scale>, {units}, {units->shape.low, {0, 0}, {scale, scale}}, scale);
    }

    [[nodiscard]] const Term* sum(const Term* count) const {
        if (sum_kind_ == Accumulator::kDecimalSum) return pass_.read(main_, op<read_decimal_sum>, Shape::any());
        if (sum_kind_ == Accumulator::kFloatSum)
            return pass_.read(main_, result_type_ == FLOAT4OID ? op<read_float_sum<float>> : op<read_float_sum<double>>,
                              Shape::any_integer());
        const Bounds each = value_->shape.low.with({0, 0});
        const Term* total =
            pass_.read(main_, op<read_accumulator>, Shape::integers(each.least * flow_.rows, each.most * flow_.rows));
        return unless_none(result_type_ == NUMERICOID ? as_decimal(total, scale_) : total, count);
    }

    [[nodiscard]] bool is_rank_enough() const { return order_.is_value && order_.key.form == KeyForm::kInteger; }

    [[nodiscard]] const Term* extreme() const {
        const Shape shape{value_->shape.low, {0, 0}, {0, 0}};
        const Term* best = pass_.read(main_, op<read_accumulator>, shape);
        if (order_.is_descending) best = operation_term(op<bitwise_not>, {best}, shape);
        return input_type_ == NUMERICOID ? as_decimal(best, plain_scale(*value_).value_or(0)) : best;
    }

    // Only the rows that have their group's best rank are compared in full.
    const Term* picked_value(const Groups& groups) {
        QueryDevice& device = engine_.device;
        Flow rivals = flow_;
        rivals.add_clause(test_term(op<compare_integers>,
                                    {rank_, pass_.read(main_, op<read_accumulator>, Shape::any_integer())}, kEqual));
        const StoredRows stored = engine_.store(rivals, {value_, order_.key.term, groups.cell});
        const OrderedColumn last_is_best{stored.columns[1], order_.key.form, !order_.is_descending, true};
        StoredRows picked{groups.cell_count, {}, {}};
        auto* rows = device.allocate_zeros<uint32_t>(groups.cell_count);
        picked.add_numbers(rows, stored.rows);
        device.launch_on_rows(
            PickRowsTask{{device.upload(&last_is_best, 1), 1}, stored.columns[2].low, stored.rows, rows}, stored.rows);
        const Term* row = picked.gather(0, groups.cell);
        return stored.gather(0, unless_none(operation_term(op<subtract_integers<int64_t>>, {row, integer_term(1)},
                                                           Shape::integers(0, stored.rows)),
                                            row));
    }

    void add_distinct_values(const Groups& groups, double expected_groups) {
        constexpr double kValuesInGroup = 16;
        KeyTerms keys{grouping_key(value_, input_type_, call_.distinct)};
        if (groups.cell_count > 1) keys.push_back({groups.cell, KeyForm::kInteger});
        Groups values(engine_, flow_, keys, kValuesInGroup * expected_groups);
        pass_.cell = groups.cell;
        pass_.filled = make<Accumulators>(engine_, values.firsts, groups.cell, groups.cell_count, pass_.values);
    }

    Engine& engine_;
    Flow& flow_;
    AggregateCall call_;
    Oid input_type_;
    Oid result_type_;
    const Term* value_;
    Pass& pass_;
    size_t main_ = 0;
    std::optional<size_t> count_;
    Accumulator::Kind sum_kind_ = Accumulator::kSum;
    uint8_t scale_ = 0;  // of a kSum
    OrderTerm order_{};
    const Term* rank_ = nullptr;
};

bool counts_rows(const QueryNode::Computed& aggregate) {
    return as<Aggref>(aggregate.expression)->aggfnoid == F_COUNT_ &&
           as<Aggref>(aggregate.expression)->aggfilter == nullptr;
}

Flow count_rows(Engine& engine, Flow& flow, const QueryNode::Group& group) {
    engine.settle(flow);
    Flow result = engine.flow_over(1);
    for (const QueryNode::Computed& aggregate : group.aggregates)
        result.columns.set(aggregate.column, integer_term(flow.rows));
    return result;
}

}  // namespace

Flow group_rows(Engine& engine, Flow flow, const QueryNode::Group& group, double expected_groups,
                std::span<const ColumnId> needed) {
    // Grouping by keys passes over the rows more than once, and is slow on tiles that are nearly empty.
    constexpr uint64_t kSparse = 16;
    if (group.keys.empty() && std::ranges::all_of(group.aggregates, counts_rows))
        return count_rows(engine, flow, group);
    group.keys.empty() ? engine.narrow(flow) : engine.settle(flow);
    if (!group.keys.empty() && kSparse * flow.rows < uint64_t{flow.tiles.count - 1} * kTileRows)
        flow = engine.materialize(flow, needed);
    KeyTerms keys;
    for (const QueryNode::GroupKey& key : group.keys)
        keys.push_back(
            grouping_key(engine.term_of(key.expression, flow.columns), exprType(key.expression), key.equality));
    Pass pass;
    Arguments arguments(engine, flow);
    Vector<Aggregate*> aggregates;
    for (const QueryNode::Computed& aggregate : group.aggregates)
        aggregates.push_back(
            make<Aggregate>(engine, flow, as<Aggref>(aggregate.expression), arguments, !keys.empty(), pass));
    Groups groups(engine, flow, keys, expected_groups, pass.values);
    pass.cell = groups.cell;
    pass.filled = groups.accumulators;
    for (size_t i = 0; i < aggregates.size(); ++i)
        groups.firsts.columns.set(group.aggregates[i].column, aggregates[i]->result(groups, expected_groups));
    return groups.firsts;
}

}  // namespace pg_gpu
