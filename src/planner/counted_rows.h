// count(t.*) only asks whether an outer join has found a row of t, which any column that is NOT NULL tells as well.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/parsenodes.h"
}

namespace pg_gpu {

// Changes the query and those inside it.
void count_columns_for_rows(Query* query);

}  // namespace pg_gpu
