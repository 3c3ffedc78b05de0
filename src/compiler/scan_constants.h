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

// Returns a copy of the expression in which each such part is a Param. Its paramid, less one, is its index in
// `constants`, to which it is appended. No other Param is left.
Node* extract_constants(const Node* expression, Vector<ScanConstant>& constants);

// Whether evaluating a scan constant has no effect but its value or a harmless error. `computed` says whether a
// PARAM_EXEC parameter has its value already.
bool is_harmless(const Node* constant, const ParamExecData* computed);

}  // namespace pg_gpu
