// What the device cannot compute, the backend computes with PostgreSQL's own code, once for each distinct input.
//
// It runs in a subtransaction. An input for which it raises an error gets an undecided result, so the query gives up
// only if it needs that, and PostgreSQL's plan then decides whether there is an error.
// Each term here is for the rows that the flow has when it is made.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// The distinct values that some terms have together.
struct DistinctInputs {
    // Of the rows for which the guard, if there is one, is true.
    DistinctInputs(Engine& engine, Flow& flow, const Terms& terms, std::span<const Oid> types,
                   const Term* guard = nullptr);

    Flow flow;
    Terms values;      // in that flow
    const Term* slot;  // in the given one: each row's number among them, or NULL if the guard leaves it out
};

const Term* call_on_host(Engine& engine, Flow& flow, const Node* expression, const Term* guard);

// The term of the expression, with the host's values in place of those that it leaves undecided.
const Term* decide_on_host(Engine& engine, Flow flow, const Node* expression, const Term* term);

// The table of each row's time zone.
const Term* zones_on_host(Engine& engine, Flow& flow, const Node* zone);

// What a function that returns a set gives for each row: `count` of the values, from `first` on.
struct HostSets {
    StoredRows values;
    const Term* first;
    const Term* count;
};

HostSets sets_on_host(Engine& engine, Flow& flow, const Node* call);

}  // namespace pg_gpu
