// Settings that list tables, as comma-separated names with SQL's quoting and case rules.
#pragma once

#include "src/server.h"

namespace pg_gpu {

struct TableName {
    const char* database;  // these two may be null
    const char* schema;
    const char* table;
};

// Returns nothing if the syntax is wrong.
std::optional<Vector<TableName>> parse_table_names(const char* list);

}  // namespace pg_gpu
