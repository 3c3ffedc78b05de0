#include "src/compiler/approximation.h"

namespace pg_gpu {
namespace {

using Accuracy = Operand::Accuracy;

struct Counterpart {
    Primitive exact;
    Primitive bounded;  // none for a cast that changes nothing
    Accuracy result = Accuracy::kBoundedFloat;
};

// clang-format off
constexpr Counterpart kCounterparts[] = {
    {op<compare_floats>, op<compare_bounded>, Accuracy::kExact},
    {op<add_floats<double>>, op<add_bounded>}, {op<subtract_floats<double>>, op<subtract_bounded>},
    {op<multiply_floats<double>>, op<multiply_bounded>}, {op<divide_floats<double>>, op<divide_bounded>},
    {op<negate_float>, op<negate_bounded>}, {op<float_magnitude>, op<bounded_magnitude>},
    {op<square_root>, op<bounded_square_root>},
    {op<to_radians>, op<bounded_to_radians>}, {op<to_degrees>, op<bounded_to_degrees>},
    {op<float_sign>, op<step_of_bounded<double, float_sign>>, Accuracy::kExact},
    {op<round_float>, op<step_of_bounded<double, round_float>>, Accuracy::kExact},
    {op<float_floor>, op<step_of_bounded<double, float_floor>>, Accuracy::kExact},
    {op<float_ceiling>, op<step_of_bounded<double, float_ceiling>>, Accuracy::kExact},
    {op<truncate_float>, op<step_of_bounded<double, truncate_float>>, Accuracy::kExact},
    {op<float_to_integer<int32_t>>, op<step_of_bounded<int64_t, float_to_integer<int32_t>>>, Accuracy::kExact},
    {op<float_to_integer<int64_t>>, op<step_of_bounded<int64_t, float_to_integer<int64_t>>>, Accuracy::kExact},
    {op<float_to_decimal<15>>, {}, Accuracy::kBoundedDecimal},

    {op<compare_decimals>, op<compare_bounded>, Accuracy::kExact},
    {op<add_decimals>, op<add_bounded>, Accuracy::kBoundedDecimal},
    {op<subtract_decimals>, op<subtract_bounded>, Accuracy::kBoundedDecimal},
    {op<multiply_decimals>, op<multiply_bounded>, Accuracy::kBoundedDecimal},
    {op<divide_decimals>, op<divide_bounded>, Accuracy::kBoundedDecimal},
    {op<negate_decimal>, op<negate_bounded>, Accuracy::kBoundedDecimal},
    {op<decimal_magnitude>, op<bounded_magnitude>, Accuracy::kBoundedDecimal},
    {op<decimal_to_float<double>>, {}},
};
// clang-format on

Operand with_accuracy(Operand operand, Accuracy accuracy) {
    operand.accuracy = accuracy;
    return operand;
}

Operand as_bounded(ProgramBuilder& builder, Operand decimal) {
    return decimal.accuracy == Accuracy::kExact ? builder.apply(op<decimal_to_bounded>, {decimal}) : decimal;
}

Operand as_rounded_decimal(ProgramBuilder& builder, Operand bounded) {
    return with_accuracy(builder.apply(op<allow_for_decimal_rounding>, {bounded}), Accuracy::kBoundedDecimal);
}

}  // namespace

Operand apply_with_bounds(ProgramBuilder& builder, Primitive operation, std::span<const Operand> operands,
                          int64_t immediate) {
    Accuracy worst = Accuracy::kExact;
    for (const Operand& operand : operands) worst = std::max(worst, operand.accuracy);
    if (operation.result == Primitive::kBounded) {
        return with_accuracy(builder.apply(operation, operands, immediate), Accuracy::kBoundedFloat);
    }
    // These look only at an operand's state, or pass it on whole.
    if (worst == Accuracy::kExact || operation == op<is_null> || operation == op<is_distinct>) {
        return builder.apply(operation, operands, immediate);
    }
    if (operation == op<after_evaluating>)
        return with_accuracy(builder.apply(operation, operands), operands[0].accuracy);
    if (operation.result == Primitive::kOperand && worst == Accuracy::kBoundedFloat) {
        return with_accuracy(builder.apply(operation, operands, immediate), worst);
    }

    const auto* counterpart = std::find_if(std::begin(kCounterparts), std::end(kCounterparts),
                                           [&](const Counterpart& row) { return row.exact == operation; });
    if (counterpart == std::end(kCounterparts)) {
        return builder.refuse(
            "it needs every digit of a function such as sin, ln or power, which the device only bounds");
    }
    Vector<Operand> converted(operands.begin(), operands.end());
    for (Operand& operand : converted) {
        if (worst == Accuracy::kBoundedDecimal) operand = as_bounded(builder, operand);
    }
    const Operand result =
        counterpart->bounded ? builder.apply(counterpart->bounded, converted, immediate) : converted[0];
    if (counterpart->result == Accuracy::kBoundedDecimal) return as_rounded_decimal(builder, result);
    return with_accuracy(result, counterpart->result);
}

Operand translate_through_floats(Translator& translator, const Call& call) {
    Vector<Operand> operands;
    for (const Argument& argument : call.arguments)
        operands.push_back(as_bounded(translator.builder(), translator.translate(argument)));
    return as_rounded_decimal(translator.builder(), translator.builder().apply(call.step.operation, operands));
}

}  // namespace pg_gpu
