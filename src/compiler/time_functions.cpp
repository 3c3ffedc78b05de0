#include "src/compiler/time_functions.h"

#include "src/compiler/zones.h"

extern "C" {
#include "catalog/pg_type.h"
#include "parser/scansup.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

// In the order of Field.
constexpr std::array kFieldCodes = {DTK_MICROSEC, DTK_MILLISEC, DTK_SECOND,     DTK_MINUTE,  DTK_HOUR,
                                    DTK_DAY,      DTK_WEEK,     DTK_MONTH,      DTK_QUARTER, DTK_YEAR,
                                    DTK_DECADE,   DTK_CENTURY,  DTK_MILLENNIUM, DTK_EPOCH,   DTK_DOW,
                                    DTK_ISODOW,   DTK_DOY,      DTK_ISOYEAR,    DTK_JULIAN};

bool has_field(Oid type, Field field) {
    switch (type) {
    case DATEOID: return field >= Field::kDay;
    case TIMEOID: return field < Field::kDay || field == Field::kEpoch;
    // What an interval's week and quarter are depends on the server's version.
    case INTERVALOID: return field <= Field::kEpoch && field != Field::kWeek && field != Field::kQuarter;
    default: return field != Field::kJulian;
    }
}

// The field as an operand, which is undecided or NULL if its name is.
template <class Test>
Operand field_operand(Translator& translator, const Argument& name, Test is_supported) {
    const std::optional<Datum> given = translator.require_constant(name, "the name of the field");
    if (!given) return translator.translate(name);
    const std::optional<Field> field = field_named(*given);
    if (!field || !is_supported(*field)) {
        return translator.refuse(
            psprintf("field \"%s\" of this type is not supported on the device", c_string_of(*given)));
    }
    return Operand::of(pack(static_cast<int64_t>(*field)));
}

bool is_epoch(const Operand& field) {
    return field.is_constant() && field.constant.value.is_present() &&
           field.constant.value.low == static_cast<int64_t>(Field::kEpoch);
}

Operand extract(Translator& translator, const Call& call, bool as_float) {
    const Oid type = getBaseType(call.arguments[1].type);
    const Operand field = field_operand(translator, call.arguments[0], [&](Field one) { return has_field(type, one); });
    Operand value = translator.translate(call.arguments[1]);
    if (type == TIMEOID) value = translator.apply(op<time_to_interval>, value);
    if (type == TIMESTAMPTZOID && !is_epoch(field))
        value = translator.apply({op<instant_to_local>, Given::kSessionZone}, value);
    const bool is_span = type == TIMEOID || type == INTERVALOID;
    if (is_span && as_float && is_epoch(field)) return translator.apply(op<interval_epoch_as_float>, value);
    const Primitive reader = is_span ? op<interval_field> : type == DATEOID ? op<date_field> : op<local_field>;
    const Operand number = translator.apply(reader, {value, translator.builder().share(field)});
    return as_float ? translator.apply(op<field_as_float>, {number, field}) : number;
}

// Applies a primitive that takes a zone's table.
Operand in_named_zone(Translator& translator, Primitive operation, std::initializer_list<Operand> operands,
                      const Argument& zone) {
    if (zone.type == BYTEAOID) {
        Vector<Operand> all(operands);
        all.push_back(translator.translate(zone));
        return translator.builder().apply_on_device(operation == op<instant_to_local>   ? op<instant_in_zone>
                                                    : operation == op<local_to_instant> ? op<local_in_zone>
                                                                                        : op<truncate_in_zone>,
                                                    all, 0);
    }
    const std::optional<Datum> given = translator.require_constant(zone, "the time zone");
    if (!given) return translator.without_constant(zone, operands);
    const std::optional<int64_t> table = getBaseType(zone.type) == INTERVALOID
                                             ? add_zone_at_offset(translator.builder(), *given)
                                             : add_named_zone(translator.builder(), c_string_of(*given));
    if (!table) return translator.refuse("its time zone is not one that the device can be given");
    return translator.builder().apply(operation, operands, *table);
}

}  // namespace

std::optional<Field> field_named(Datum name) {
    char* text = c_string_of(name);
    char* lowered = downcase_truncate_identifier(text, static_cast<int>(strlen(text)), false);
    int code = 0;
    int kind = DecodeUnits(0, lowered, &code);
    const bool is_unit = kind == UNITS;
    if (kind == UNKNOWN_FIELD) kind = DecodeSpecial(0, lowered, &code);
    const auto* found = std::find(kFieldCodes.begin(), kFieldCodes.end(), code);
    if (found == kFieldCodes.end() || kind != (code == DTK_EPOCH ? RESERV : UNITS)) return std::nullopt;
    const auto field = static_cast<Field>(found - kFieldCodes.begin());
    // date_trunc knows only the first table of names, so a unit from the second is not taken for either.
    if (field < Field::kEpoch && !is_unit) return std::nullopt;
    return field;
}

bool is_count_of_years(Datum name) {
    const std::optional<Field> field = field_named(name);
    return field && *field >= Field::kYear && *field <= Field::kMillennium;
}

bool takes_zone_name(const FuncExpr* call) {
    const Recipe* recipe = find_recipe(call->funcid);
    return recipe != nullptr && (recipe->translate == translate_at_time_zone ||
                                 (recipe->translate == translate_date_trunc && list_length(call->args) == 3));
}

Operand translate_extract(Translator& translator, const Call& call) { return extract(translator, call, false); }

Operand translate_date_part(Translator& translator, const Call& call) { return extract(translator, call, true); }

Operand translate_date_trunc(Translator& translator, const Call& call) {
    const Operand field = field_operand(translator, call.arguments[0], [](Field one) { return one < Field::kEpoch; });
    const Operand time = translator.translate(call.arguments[1]);
    if (call.arguments.size() == 3)
        return in_named_zone(translator, call.step.operation, {time, field}, call.arguments[2]);
    return translator.apply(call.step, {time, field});
}

Operand translate_age(Translator& translator, const Call& call) {
    ProgramBuilder& builder = translator.builder();
    const Operand first = translator.translate(call.arguments[0]);
    const Operand second = translator.translate(call.arguments[1]);
    const Operand is_earlier =
        builder.apply(op<compare_integers>, {builder.share(first), builder.share(second)}, kLess);
    return translator.apply(op<age_of>,
                            {translator.apply(call.step, first), translator.apply(call.step, second), is_earlier});
}

Operand translate_at_time_zone(Translator& translator, const Call& call) {
    return in_named_zone(translator, call.step.operation, {translator.translate(call.arguments[1])}, call.arguments[0]);
}

}  // namespace pg_gpu
