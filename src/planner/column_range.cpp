#include "src/planner/column_range.h"

extern "C" {
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/timestamp.h"
}

namespace pg_gpu {
namespace {

double seconds_of(const Interval& interval) {
    const double days = interval.day + DAYS_PER_YEAR / MONTHS_PER_YEAR * interval.month;
    return days * SECS_PER_DAY + static_cast<double>(interval.time) / USECS_PER_SEC;
}

double magnitude_or_nan(Datum value, Oid type) {
    switch (getBaseType(type)) {
    case INT2OID: return DatumGetInt16(value);
    case INT4OID: return DatumGetInt32(value);
    case INT8OID: return static_cast<double>(DatumGetInt64(value));
    case FLOAT4OID: return DatumGetFloat4(value);
    case FLOAT8OID: return DatumGetFloat8(value);
    case NUMERICOID: return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
    case DATEOID: return DATE_NOT_FINITE(DatumGetDateADT(value)) ? NAN : 1.0 * DatumGetDateADT(value) * SECS_PER_DAY;
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value))
                   ? NAN
                   : static_cast<double>(DatumGetTimestamp(value)) / USECS_PER_SEC;
    case INTERVALOID: return seconds_of(*DatumGetIntervalP(value));
    default: return NAN;
    }
}

}  // namespace

std::optional<double> as_magnitude(Datum value, Oid type) {
    const double magnitude = magnitude_or_nan(value, type);
    return std::isfinite(magnitude) ? std::optional(magnitude) : std::nullopt;
}

std::optional<double> column_span(PlannerInfo* root, const Var* column) {
    VariableStatData statistics;
    examine_variable(root, as<Node>(column), 0, &statistics);
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    // The histogram leaves the commonest values out.
    for (const int kind : {STATISTIC_KIND_MCV, STATISTIC_KIND_HISTOGRAM}) {
        AttStatsSlot list;
        if (statistics.statsTuple == nullptr || !statistics.acl_ok ||
            !get_attstatsslot(&list, statistics.statsTuple, kind, InvalidOid, ATTSTATSSLOT_VALUES)) {
            continue;
        }
        for (const Datum value : std::span(list.values, list.nvalues)) {
            if (const std::optional<double> magnitude = as_magnitude(value, list.valuetype)) {
                least = std::min(least, *magnitude);
                greatest = std::max(greatest, *magnitude);
            }
        }
        free_attstatsslot(&list);
    }
    ReleaseVariableStats(statistics);
    return least <= greatest ? std::optional(greatest - least) : std::nullopt;
}

}  // namespace pg_gpu
