#include "src/engine/aggregation.h"

#include "src/compiler/term_forms.h"
#include "src/engine/assembled_aggregates.h"
#include "src/engine/extremes.h"
#include "src/engine/keys.h"
#include "src/engine/ordered_sets.h"
#include "src/engine/statistics.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

Aggregate* plan_aggregate(Pass& pass, const AggregateCall& call);

class Counted final : public Aggregate {
public:
    Counted(Pass& pass, const AggregateCall& call)
        : count_(pass, call.arguments.size() == 1 ? pass.term_of(call.arguments[0]) : pass.every_row) {}

    const Term* result() override { return count_.total(); }

private:
    Count count_;
};

class Summed final : public Aggregate {
public:
    Summed(Pass& pass, const AggregateCall& call) : result_type_(call.source->aggtype) {
        const Term* value = pass.term_of(call.arguments[0]);
        if (call.kind == AggregateCall::kAverage) count_.emplace(pass, value);
        if (result_type_ != INTERVALOID) {
            sums_.emplace_back(pass, value, getBaseType(exprType(call.arguments[0])),
                               pass.likely_scale(call.arguments[0]));
            return;
        }
        for (int part = 0; part < 3; ++part)
            sums_.emplace_back(pass, operation_term(op<interval_part>, {value}, Shape::any_integer(), part), INT8OID,
                               0);
    }

    const Term* result() override {
        const auto of = [](Primitive operation, const Terms& operands) {
            return operation_term(operation, operands, Shape::any());
        };
        if (result_type_ == INTERVALOID) {
            const Term* sum = of(op<interval_of_parts>,
                                 {sums_[0].total(NUMERICOID), sums_[1].total(NUMERICOID), sums_[2].total(NUMERICOID)});
            return count_ ? of(op<scale_interval<true>>, {sum, as_float(count_->total())}) : sum;
        }
        const Term* sum = sums_[0].total(result_type_);
        if (!count_) return sum;
        return result_type_ == NUMERICOID ? of(op<divide_decimals>, {sum, of(op<with_scale>, {count_->total()})})
                                          : float_mean(sum, count_->total());
    }

private:
    Oid result_type_;
    Vector<Sum> sums_;
    std::optional<Count> count_;
};

// The bits that all values have are those that none of their complements has.
class Bitwise final : public Aggregate {
public:
    Bitwise(Pass& pass, const AggregateCall& call)
        : pass_(pass),
          is_and_(call.kind == AggregateCall::kBitAnd),
          shape_(shape_of_type(call.source->aggtype)),
          count_(pass, pass.term_of(call.arguments[0])),
          bits_(pass.ask({call.kind == AggregateCall::kBitXor ? Accumulator::kParity : Accumulator::kUnion,
                          turned(pass.term_of(call.arguments[0]))})) {}

    const Term* result() override {
        return only_if(count_.total(), turned(pass_.read(bits_, op<read_accumulator>, shape_)));
    }

private:
    [[nodiscard]] const Term* turned(const Term* bits) const {
        return is_and_ ? operation_term(op<bitwise_not>, {bits}, shape_) : bits;
    }

    Pass& pass_;
    bool is_and_;
    Shape shape_;
    Count count_;
    size_t bits_;
};

// The same aggregate, over the first row of each group that has each value.
class Distinct final : public Aggregate {
public:
    Distinct(Pass& pass, AggregateCall call) : pass_(pass), call_(std::move(call)) {}

    const Term* result() override {
        constexpr double kValuesInGroup = 16;
        Engine& engine = pass_.engine;
        const Cells& cells = pass_.cells;
        Flow flow = pass_.rows_where(std::exchange(call_.filter, nullptr));
        KeyTerms keys;
        for (const SortGroupClause* clause : each<SortGroupClause>(call_.source->aggdistinct))
            keys.push_back(key_of(engine, flow, {call_.arguments[argument_index(call_.source, clause)], clause->eqop}));
        if (cells.cell_count > 1) keys.push_back({cells.cell, KeyForm::kInteger});
        Groups values(engine, flow, keys, std::max(kValuesInGroup * cells.cell_count, Groups::kUnknown));
        Pass& own = *make<Pass>(engine, values.firsts, Coverage::kSomeRows);
        call_.is_distinct = false;
        Aggregate* aggregate = plan_aggregate(own, call_);
        own.fill(cells);
        return aggregate->result();
    }

private:
    Pass& pass_;
    AggregateCall call_;
};

Aggregate* plan_aggregate(Pass& pass, const AggregateCall& call) {
    if (call.is_distinct) return make<Distinct>(pass, call);
    switch (call.kind) {
    case AggregateCall::kCount: return make<Counted>(pass, call);
    case AggregateCall::kSum:
    case AggregateCall::kAverage: return make<Summed>(pass, call);
    case AggregateCall::kExtreme: return plan_extreme(pass, call);
    case AggregateCall::kBitAnd:
    case AggregateCall::kBitOr:
    case AggregateCall::kBitXor: return make<Bitwise>(pass, call);
    case AggregateCall::kExactStatistic:
    case AggregateCall::kFloatStatistic: return plan_statistic(pass, call);
    case AggregateCall::kAssembled: return plan_assembled(pass, call);
    default: return plan_ordered_set(pass, call);
    }
}

}  // namespace

Aggregation::Aggregation(Engine& engine, Flow& flow, std::span<const QueryNode::Computed> calls, Coverage coverage)
    : pass_(engine, flow, coverage) {
    for (const QueryNode::Computed& call : calls) {
        if (const std::optional<AggregateCall> known = AggregateCall::of(as<Aggref>(call.expression)))
            aggregates_.emplace_back(call.column, plan_aggregate(pass_, *known));
    }
}

void Aggregation::add_results(const Cells& cells, ColumnTerms& columns) {
    pass_.cells = cells;
    for (const auto& [column, aggregate] : aggregates_) columns.set(column, aggregate->result());
}

}  // namespace pg_gpu
