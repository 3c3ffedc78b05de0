#include "src/engine/ordered_sets.h"

#include "src/compiler/term_forms.h"
#include "src/engine/keys.h"
#include "src/engine/sorting.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

const Term* of(Primitive operation, const Terms& operands) { return operation_term(operation, operands, Shape::any()); }

class OrderedSet final : public Aggregate {
public:
    OrderedSet(Pass& pass, AggregateCall call)
        : pass_(pass), call_(std::move(call)), value_(pass.term_of(call_.arguments[0])), count_(pass, value_) {}

    const Term* result() override {
        const Term* count = only_if(count_.total(), count_.total());
        if (call_.kind == AggregateCall::kMode) return value_at(by_frequency(), only_if(count, integer_term(0)));
        const Term* fraction = given_fraction();
        const auto whole = [](const Term* number) { return of(op<float_to_integer<int64_t>>, {number}); };
        if (call_.kind == AggregateCall::kPercentile) {
            const Term* place = of(op<float_ceiling>, {of(op<multiply_floats<double>>, {fraction, as_float(count)})});
            return value_at(by_value(), plus(greatest_of(whole(place), integer_term(1)), -1));
        }
        const Term* place = of(op<multiply_floats<double>>, {fraction, as_float(plus(count, -1))});
        const Term* below = of(op<float_floor>, {place});
        const Term* lower = value_at(by_value(), whole(below));
        const Term* upper = value_at(by_value(), whole(of(op<float_ceiling>, {place})));
        const Term* share = of(op<subtract_floats<double>>, {place, below});
        const Term* between =
            call_.source->aggtype == INTERVALOID
                ? of(op<add_intervals<1>>,
                     {of(op<scale_interval<false>>, {of(op<add_intervals<-1>>, {upper, lower}), share}), lower})
                : of(op<add_floats<double>>, {lower, of(op<multiply_floats<double>>,
                                                        {share, of(op<subtract_floats<double>>, {upper, lower})})});
        return with_shape(if_else(test_term(op<compare_floats>, {place, below}, kEqual), lower, between),
                          shape_of_type(call_.source->aggtype));
    }

private:
    const Term* given_fraction() {
        const std::optional<NullableDatum> given =
            pass_.engine.constants.value_of(each(call_.source->aggdirectargs)[0]);
        if (given && given->isnull) return null_term();
        const double fraction = given ? DatumGetFloat8(given->value) : NAN;
        if (!(fraction >= 0 && fraction <= 1))
            pass_.engine.device.fail("the fraction of a percentile is not from 0 to 1");
        return literal_term(pack(fraction));
    }

    [[nodiscard]] Flow rows_with_values() const {
        Flow rows = pass_.flow;
        if (!value_->shape.is_always_present()) rows.add_clause(is_present_term(value_));
        return rows;
    }

    // Returns the cell and the value.
    StoredRows sort(Flow& rows, const OrderTerm* before_value) const {
        Vector<OrderTerm> keys{rising(pass_.cells.cell)};
        if (before_value != nullptr) keys.push_back(*before_value);
        keys.push_back(order_of(pass_.engine, rows, {call_.arguments[0], call_.order, false}));
        SortedRows sorted = sort_terms(pass_.engine, rows, {pass_.cells.cell, value_}, keys);
        return pass_.engine.store(sorted.flow, {sorted.term(0), sorted.term(1)});
    }

    const StoredRows& by_value() {
        for (const Pass::SortedValues& earlier : pass_.sorted) {
            if (earlier.value == value_ && earlier.order == call_.order) return earlier.stored;
        }
        Flow rows = rows_with_values();
        return pass_.sorted.emplace_back(Pass::SortedValues{value_, call_.order, sort(rows, nullptr)}).stored;
    }

    StoredRows by_frequency() {
        Flow rows = rows_with_values();
        const Oid equality = each<SortGroupClause>(call_.source->aggorder)[0]->eqop;
        const KeyTerms keys{key_of(pass_.engine, rows, {call_.arguments[0], equality}),
                            {pass_.cells.cell, KeyForm::kInteger}};
        Groups values(pass_.engine, rows, keys, Groups::kUnknown, {{Accumulator::kCount, pass_.every_row}});
        OrderTerm frequency = rising(table_term(op<read_accumulator>, {values.cell}, Shape::integers(0, rows.rows),
                                                values.accumulators->column(0)));
        frequency.is_descending = true;
        return sort(values.firsts, &frequency);
    }

    // Of the cell's own rows.
    [[nodiscard]] const Term* value_at(const StoredRows& sorted, const Term* index) const {
        return sorted.gather(1, plus(search_term(sorted.columns[0], sorted.rows, pass_.cells.cell, false), index));
    }

    Pass& pass_;
    AggregateCall call_;
    const Term* value_;
    Count count_;
};

}  // namespace

Aggregate* plan_ordered_set(Pass& pass, const AggregateCall& call) { return make<OrderedSet>(pass, call); }

}  // namespace pg_gpu
