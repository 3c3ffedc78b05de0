// How far apart a column's least and greatest values are, by its statistics.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

// A number as it is, and a date, time or interval in seconds. Nothing for an infinity, a NaN or any other type.
std::optional<double> as_magnitude(Datum value, Oid type);

// In the units of as_magnitude. Nothing if there are no statistics, or if the user may not see all that they cover.
std::optional<double> column_span(PlannerInfo* root, const Var* column);

}  // namespace pg_gpu
