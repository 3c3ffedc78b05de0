#include "src/compiler/kinds/jsonpath/path_calls.h"

#include "src/compiler/kinds/jsonpath/path_table.h"

namespace pg_gpu {

// The operators have no variables, and are silent.
Operand translate_path_call(Translator& translator, const Call& call) {
    constexpr std::array kNames = {"the jsonpath", "the jsonpath's object of variables", "the argument \"silent\""};
    const Operand document = translator.translate(call.arguments[0]);
    std::array<Datum, kNames.size()> given{0, 0, BoolGetDatum(true)};
    std::optional<Operand> missing;
    for (size_t i = 1; i < call.arguments.size(); ++i) {
        const std::optional<Datum> value = translator.require_constant(call.arguments[i], kNames.at(i - 1));
        if (value) given.at(i - 1) = *value;
        if (!value) missing = translator.without_constant(call.arguments[i], {missing.value_or(document)});
    }
    if (missing) return *missing;
    ProgramBuilder& builder = translator.builder();
    return builder.apply(call.step.operation, {document},
                         add_path_table(builder, given[0], given[1], DatumGetBool(given[2])));
}

}  // namespace pg_gpu
