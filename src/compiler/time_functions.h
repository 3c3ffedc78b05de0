// The functions of dates and times whose first argument names a field or a zone.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

// The field that a text names, in any of the server's spellings.
std::optional<Field> field_named(Datum name);

// Whether a field's name is year, decade, century or millennium.
bool is_count_of_years(Datum name);

// Whether it is AT TIME ZONE, or date_trunc in a zone.
bool takes_zone_name(const FuncExpr* call);
// Which of such a call's arguments is the zone. In a whole query that may be replaced with a bytea from zone_table.
inline int zone_argument_of(const FuncExpr* call) { return list_length(call->args) == 3 ? 2 : 0; }

Operand translate_extract(Translator& translator, const Call& call);
Operand translate_date_part(Translator& translator, const Call& call);
Operand translate_date_trunc(Translator& translator, const Call& call);
Operand translate_at_time_zone(Translator& translator, const Call& call);
// The call's step, if it has one, makes each argument a local time.
Operand translate_age(Translator& translator, const Call& call);

}  // namespace pg_gpu
