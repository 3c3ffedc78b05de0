#include "src/compiler/plain_decimals.h"

#include "src/compiler/time_functions.h"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
}

namespace pg_gpu {
namespace {

constexpr int kMostDigits = 18;
constexpr size_t kRecentTerms = 64;

bool is_literal(const Term* term) { return std::holds_alternative<Term::Literal>(term->how); }

bool are_same(const Term* a, const Term* b) {
    return a == b || (is_literal(a) && is_literal(b) && a->shape.low.least == b->shape.low.least);
}

// Each primitive is monotonic in one operand while the other stays, so its extremes are at the corners.
std::optional<Bounds> range_of(Primitive primitive, Bounds left, Bounds right) {
    std::optional<Bounds> range;
    for (const int128_t a : {left.least, left.most}) {
        for (const int128_t b : {right.least, right.most}) {
            const int128_t corner = primitive == op<add_plain>        ? a + b
                                    : primitive == op<subtract_plain> ? a - b
                                                                      : a * b;
            if (magnitude(corner) >= power_of_ten(kMostDigits)) return std::nullopt;
            const Bounds own{static_cast<int64_t>(corner), static_cast<int64_t>(corner)};
            range = range.value_or(own).with(own);
        }
    }
    return range;
}

bool extracts_field(const FuncExpr* call) {
    return call->funcid == F_EXTRACT_TEXT_DATE || call->funcid == F_EXTRACT_TEXT_TIMESTAMP;
}

// For finite dates.
std::optional<Bounds> range_of_field(Field field, Bounds dates) {
    switch (field) {
    case Field::kMinute:
    case Field::kHour:
    case Field::kDay:
    case Field::kWeek: return Bounds{0, 59};
    case Field::kMonth:
    case Field::kQuarter:
    case Field::kDayOfWeek:
    case Field::kIsoDayOfWeek: return Bounds{0, 12};
    case Field::kYear: return Bounds{calendar_field(dates.least, field), calendar_field(dates.most, field)};
    default: return std::nullopt;
    }
}

const Term* field_term(const FuncExpr* call, const Term* time) {
    const Node* name = each(call->args).front();
    const bool is_date = call->funcid == F_EXTRACT_TEXT_DATE;
    const auto is_finite = is_date ? is_finite_date : is_finite_timestamp;
    const Bounds times = time->shape.low;
    if (!IsA(name, Const) || as<Const>(name)->constisnull || !is_finite(times.least) || !is_finite(times.most))
        return nullptr;
    const std::optional<Field> field = field_named(as<Const>(name)->constvalue);
    if (!field || (is_date && *field < Field::kDay)) return nullptr;
    const std::optional<Bounds> range =
        range_of_field(*field, is_date ? times : Bounds{local_to_date(times.least), local_to_date(times.most)});
    if (!range) return nullptr;
    return operation_term(is_date ? op<date_field> : op<local_field>,
                          {time, integer_term(static_cast<int64_t>(*field))},
                          Shape{*range, {0, 0}, {0, 0}}.absent_with(time->shape));
}

}  // namespace

std::optional<uint8_t> plain_scale(const Term& value) {
    const Shape& shape = value.shape;
    if (!shape.is_uniform() || shape.tag.least > kMaxScale || shape.high.least != 0 || shape.high.most != 0)
        return std::nullopt;
    return shape.tag.least;
}

bool PlainDecimals::may_apply(const Node* expression) {
    if (IsA(expression, FuncExpr)) {
        const FuncExpr* call = as<FuncExpr>(expression);
        return call->funcid == F_NUMERIC_INT2 || call->funcid == F_NUMERIC_INT4 || call->funcid == F_NUMERIC_INT8 ||
               extracts_field(call);
    }
    if (!IsA(expression, OpExpr)) return false;
    const Oid function = as<OpExpr>(expression)->opfuncid;
    return function == F_NUMERIC_ADD || function == F_NUMERIC_SUB || function == F_NUMERIC_MUL ||
           function == F_NUMERIC_LT || function == F_NUMERIC_LE || function == F_NUMERIC_GT ||
           function == F_NUMERIC_GE || function == F_NUMERIC_EQ || function == F_NUMERIC_NE;
}

const Term* PlainDecimals::combine(Primitive primitive, const Term* left, const Term* right, uint8_t scale) {
    const std::optional<Bounds> range = range_of(primitive, left->shape.low, right->shape.low);
    if (!range) return nullptr;
    if (is_literal(left) && is_literal(right)) return literal_term(Value{range->least, 0, scale});
    Terms inputs{left, right};
    for (const auto& [factor, sum] : {std::pair(left, right), std::pair(right, left)}) {
        const bool is_sum = sum->applies(op<add_plain>);
        if (primitive != op<multiply_plain> || (!is_sum && !sum->applies(op<subtract_plain>))) continue;
        primitive = is_sum ? op<multiply_plain_by_sum<1>> : op<multiply_plain_by_sum<-1>>;
        inputs = {factor, sum->inputs[0], sum->inputs[1]};
    }
    for (const Term* term : std::span(recent_).last(std::min(recent_.size(), kRecentTerms))) {
        if (term->applies(primitive) && term->shape.tag.least == scale &&
            std::ranges::equal(term->inputs, inputs, are_same))
            return term;
    }
    Shape shape{*range, {0, 0}, {scale, scale}, true};
    // Where one operand is NULL and the other undecided, the tag has both states.
    if (!left->shape.is_always_present() || !right->shape.is_always_present())
        shape.tag.most =
            left->shape.may_be_undecided() || right->shape.may_be_undecided() ? Shape::kAnyTag.most : kNullTag;
    return recent_.emplace_back(operation_term(primitive, inputs, shape, scale));
}

const Term* PlainDecimals::convert(const FuncExpr* call, const Term* value) {
    if (is_literal(value)) return nullptr;
    if (extracts_field(call)) return field_term(call, value);
    if (value->shape.low.magnitude() >= power_of_ten(kMostDigits)) return nullptr;
    return operation_term(op<with_scale>, {value}, Shape{value->shape.low, {0, 0}, {0, 0}}.absent_with(value->shape));
}

const Term* PlainDecimals::at_scale(const Term* value, uint8_t scale) {
    const auto digits = static_cast<int>(scale - value->shape.tag.least);
    if (digits == 0) return value;
    return digits < kMostDigits ? combine(op<multiply_plain>, value, integer_term(small_power_of_ten(digits)), scale)
                                : nullptr;
}

const Term* PlainDecimals::apply(const OpExpr* call, const Term* left, const Term* right) {
    const std::optional<uint8_t> left_scale = plain_scale(*left);
    const std::optional<uint8_t> right_scale = plain_scale(*right);
    if (!left_scale || !right_scale) return nullptr;
    if (call->opfuncid == F_NUMERIC_MUL)
        return *left_scale + *right_scale <= kMaxScale
                   ? combine(op<multiply_plain>, left, right, *left_scale + *right_scale)
                   : nullptr;
    const uint8_t scale = std::max(*left_scale, *right_scale);
    left = at_scale(left, scale);
    right = at_scale(right, scale);
    if (left == nullptr || right == nullptr) return nullptr;
    if (call->opresulttype == NUMERICOID)
        return combine(call->opfuncid == F_NUMERIC_ADD ? op<add_plain> : op<subtract_plain>, left, right, scale);
    const std::optional<Comparison> comparison = find_comparison(call->opno);
    return comparison ? test_term(op<compare_integers>, {left, right}, comparison->relations) : nullptr;
}

}  // namespace pg_gpu
