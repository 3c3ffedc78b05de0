// Time zones for the device, read from PostgreSQL's own data.
#pragma once

#include "src/compiler/program_builder.h"

extern "C" {
#include "pgtime.h"
}

namespace pg_gpu {

// Adds the zone's table to the program and returns its offset. A zone whose offset keeps changing is listed up to
// the year 2200, and later times are undecided.
int64_t add_zone(ProgramBuilder& builder, const pg_tz* zone);

// The same for a zone's name or abbreviation, and for an interval. Nothing if it is invalid, or is an abbreviation
// whose meaning has changed over time.
std::optional<int64_t> add_named_zone(ProgramBuilder& builder, const char* name);
std::optional<int64_t> add_zone_at_offset(ProgramBuilder& builder, Datum interval);

// The table of a text or an interval, on its own.
std::optional<Bytes> zone_table(Datum zone, Oid type);

}  // namespace pg_gpu
