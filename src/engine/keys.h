// The keys by which a step groups or sorts: the values themselves, or their ranks from the host (host_ranks.h).
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

KeyTerm key_of(Engine& engine, Flow& flow, const QueryNode::GroupKey& key);
KeyTerms keys_of(Engine& engine, Flow& flow, std::span<const QueryNode::GroupKey> keys);

// Values that come after the first `wanted` may all tie.
OrderTerm order_of(Engine& engine, Flow& flow, const QueryNode::SortKey& key, uint64_t wanted = UINT64_MAX);

}  // namespace pg_gpu
