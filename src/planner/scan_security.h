// Whether a scan handles rows that its user may not see. What it shows, and what it costs, must then not tell of them.
#pragma once

#include "src/planner/clause_split.h"

namespace pg_gpu {

// Sets the plan's `has_security_clauses`, `hides_rows` and `passes_hidden_rows`.
void note_hidden_rows(const PlannerInfo* root, const ClauseSplit& split, ScanPlan& plan);

}  // namespace pg_gpu
