// Where the device does not know a type's order or a collation, the host sorts the distinct values, and their ranks are
// the key. The device first does what it can by their outlines (src/compiler/outlines.h).
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

// Equal values get equal ranks. Those that come after the first `wanted` may all tie.
const Term* ranks_on_host(Engine& engine, Flow& flow, const QueryNode::SortKey& key, uint64_t wanted);

// The outlines of the rows that the flow now has, unless they are too few to repay learning the collation.
std::optional<OrderTerm> stored_outlines(Engine& engine, Flow& flow, const Term* value, const QueryNode::SortKey& key);

}  // namespace pg_gpu
