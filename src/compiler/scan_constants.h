// The parts of clauses that are the same for every row of a scan: parameters and stable sub-expressions.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/params.h"
#include "nodes/primnodes.h"
}

namespace pg_gpu {

struct ScanConstant {
    Node* expression;
    bool is_known;  // until it is, a row that depends on it is undecided
    NullableDatum value;
};

bool is_too_deep(const Node* expression);

// Returns a copy of the expression in which each such part is a Param. Its paramid, less one, is its index in
// `constants`, to which it is appended. No other Param is left. Its time grows with the expression's size times its
// depth, so is_too_deep comes first.
Node* extract_constants(const Node* expression, Vector<ScanConstant>& constants);

// Whether the expression's value for one row may differ from one moment to the next.
bool reads_settings(const Node* expression);

// Whether evaluating a scan constant may run a subquery.
bool awaits_subquery(const Node* constant, const ParamExecData* computed);

// Whether evaluating a scan constant has no effect but its value or a harmless error. `computed` says whether a
// PARAM_EXEC parameter has its value already.
bool is_harmless(const Node* constant, const ParamExecData* computed);

}  // namespace pg_gpu
