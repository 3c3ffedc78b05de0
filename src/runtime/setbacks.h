// Remembers statements whose values the device could not handle, so that they do not pay for trying on every run.
//
// No estimate foresees numerics of too many digits, or statistics that are out of date. A setback is of one statement's
// text, for one role in one database, and is forgotten after a few minutes. It changes only which plan is chosen.
#pragma once

#include "src/server.h"

namespace pg_gpu {

enum class Setback : uint8_t {
    kWholeQuery,  // its GpuQuery fell back
    kScan,        // a GpuScan left much of its table to the host
};

struct StatementText {
    const char* text;  // may be null
    int location;      // of the statement in it
};

void note_setback(Setback kind, StatementText statement);
bool has_had_setback(Setback kind, StatementText statement);

void request_setback_memory();
void create_setback_memory();

}  // namespace pg_gpu
