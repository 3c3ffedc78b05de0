#include "src/engine/statistics.h"

#include "src/compiler/term_forms.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

using enum AggregateCall::Statistic;
using Statistic = AggregateCall::Statistic;

bool is_of_sample(Statistic which) {
    return which == kSampleVariance || which == kSampleDeviation || which == kSampleCovariance;
}
bool is_deviation(Statistic which) { return which == kPopulationDeviation || which == kSampleDeviation; }

// The count less one for a sample. It is NULL if it is not positive.
const Term* freedom(const Term* count, Statistic which) {
    const Term* left = plus(count, is_of_sample(which) ? -1 : 0);
    return only_if(compared(left, kGreater, integer_term(0)), left);
}

class ExactStatistic final : public Aggregate {
public:
    ExactStatistic(Pass& pass, const AggregateCall& call)
        : ExactStatistic(pass, call.statistic, pass.term_of(call.arguments[0]),
                         getBaseType(exprType(call.arguments[0])), pass.likely_scale(call.arguments[0])) {}

    const Term* result() override {
        const Term* count = of(op<with_scale>, {count_.total()});
        const Term* sum = sum_.total(NUMERICOID);
        const Term* spread = of(op<subtract_decimals>, {of(op<multiply_decimals>, {count, squares_.total(NUMERICOID)}),
                                                        of(op<multiply_decimals>, {sum, sum})});
        const Term* divisor = of(op<multiply_decimals>, {count, of(op<with_scale>, {freedom(count_.total(), which_)})});
        const Term* zero = literal_term(pack(Decimal::of(0, 0)));
        const Term* variance = of(op<divide_decimals>, {spread, divisor});
        variance = if_else(test_term(op<compare_decimals>, {variance, zero}, kEqual), zero, variance);
        return is_deviation(which_) ? of(op<decimal_root>, {variance}) : variance;
    }

private:
    ExactStatistic(Pass& pass, Statistic which, const Term* value, Oid type, int scale)
        : which_(which),
          count_(pass, value),
          sum_(pass, value, type, scale),
          squares_(pass, squared(type == NUMERICOID ? value : of(op<with_scale>, {value})), NUMERICOID,
                   std::min(2 * scale, kMaxScale)) {}

    static const Term* of(Primitive operation, const Terms& operands) {
        return operation_term(operation, operands, Shape::any());
    }
    static const Term* squared(const Term* number) { return of(op<multiply_decimals>, {number, number}); }

    Statistic which_;
    Count count_;
    Sum sum_;
    Sum squares_;
};

const Term* of_floats(Primitive operation, const Terms& operands) {
    return operation_term(operation, operands, Shape::any_integer());
}
const Term* times(const Term* a, const Term* b) { return of_floats(op<multiply_floats<double>>, {a, b}); }
const Term* over(const Term* a, const Term* b) { return of_floats(op<divide_floats<double>>, {a, b}); }
const Term* less(const Term* a, const Term* b) { return of_floats(op<subtract_floats<double>>, {a, b}); }
const Term* is_zero(const Term* a) { return test_term(op<compare_floats>, {a, literal_term(pack(0.0))}, kEqual); }
const Term* unless_zero(const Term* a) { return if_else(is_zero(a), null_term(), a); }

// With one argument, both X and Y are that.
class FloatStatistic final : public Aggregate {
public:
    FloatStatistic(Pass& pass, const AggregateCall& call)
        : pass_(pass),
          which_(call.statistic),
          x_(paired(pass, call.arguments.back(), call.arguments.front())),
          y_(call.arguments.size() == 1 ? x_ : paired(pass, call.arguments.front(), call.arguments.back())),
          count_(pass, x_),
          sum_x_(pass, x_, FLOAT8OID, 0),
          sum_y_(pass, y_, FLOAT8OID, 0) {}

    const Term* result() override {
        const Term* count = count_.total();
        const Term* mean_x = float_mean(sum_x_.total(FLOAT8OID), count);
        const Term* mean_y = float_mean(sum_y_.total(FLOAT8OID), count);
        if (which_ == kPairs) return count;
        if (which_ == kMeanX || which_ == kMeanY) return which_ == kMeanX ? mean_x : mean_y;

        // The deviations would add up to zero if the means were exact. Their sums correct for that.
        Pass& again = *make<Pass>(pass_.engine, pass_.flow, pass_.coverage);
        const Term* dx = less(x_, once_a_cell(mean_x));
        const Term* dy = x_ == y_ ? dx : less(y_, once_a_cell(mean_y));
        const auto sum_of = [&](const Term* value) { return Sum(again, value, FLOAT8OID, 0); };
        const Term* dxx = times(dx, dx);
        const std::array sums{sum_of(dx), sum_of(dy), sum_of(dxx), sum_of(dx == dy ? dxx : times(dy, dy)),
                              sum_of(dx == dy ? dxx : times(dx, dy))};
        again.fill(pass_.cells);
        const auto moment = [&](size_t products, size_t a, size_t b) {
            const Term* excess = over(times(sums[a].total(FLOAT8OID), sums[b].total(FLOAT8OID)), as_float(count));
            return once_a_cell(of_floats(op<add_floats<double>>,
                                         {less(sums[products].total(FLOAT8OID), excess), literal_term(pack(0.0))}));
        };
        const Term* sxx = moment(2, 0, 0);
        return x_ == y_ ? from_moments(sxx, sxx, sxx) : from_moments(sxx, moment(3, 1, 1), moment(4, 0, 1));
    }

private:
    static const Term* paired(Pass& pass, const Node* own, const Node* other) {
        return own == other ? pass.term_of(own) : only_if(is_present_term(pass.term_of(other)), pass.term_of(own));
    }

    // The value of a term that reads only the cell, which is then not computed again for each row.
    [[nodiscard]] const Term* once_a_cell(const Term* term) const {
        const Cells& cells = pass_.cells;
        Flow all = pass_.engine.flow_over(cells.cell_count);
        return pass_.engine.store(all, {replacing(term, cells.cell, all.position())}).gather(0, cells.cell);
    }

    [[nodiscard]] const Term* from_moments(const Term* sxx, const Term* syy, const Term* sxy) const {
        const Term* count = count_.total();
        switch (which_) {
        case kSxx: return sxx;
        case kSyy: return syy;
        case kSxy: return sxy;
        case kCorrelation: return over(sxy, of_floats(op<square_root>, {times(unless_zero(sxx), unless_zero(syy))}));
        case kDetermination:
            return only_if(is_present_term(unless_zero(sxx)),
                           if_else(is_zero(syy), literal_term(pack(1.0)), over(times(sxy, sxy), times(sxx, syy))));
        case kSlope: return over(sxy, unless_zero(sxx));
        case kIntercept:
            return over(less(sum_y_.total(FLOAT8OID), over(times(sum_x_.total(FLOAT8OID), sxy), unless_zero(sxx))),
                        as_float(count));
        default: break;
        }
        const Term* variance = over(sxy, as_float(freedom(count, which_)));
        return is_deviation(which_) ? of_floats(op<square_root>, {variance}) : variance;
    }

    Pass& pass_;
    Statistic which_;
    const Term* x_;
    const Term* y_;
    Count count_;
    Sum sum_x_;
    Sum sum_y_;
};

}  // namespace

Aggregate* plan_statistic(Pass& pass, const AggregateCall& call) {
    if (call.kind == AggregateCall::kExactStatistic) return make<ExactStatistic>(pass, call);
    return make<FloatStatistic>(pass, call);
}

}  // namespace pg_gpu
