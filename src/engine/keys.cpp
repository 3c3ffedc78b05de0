#include "src/engine/keys.h"

#include "src/engine/host_ranks.h"
#include "src/node_walk.h"

namespace pg_gpu {

KeyTerm key_of(Engine& engine, Flow& flow, const QueryNode::GroupKey& key) {
    if (why_not_equality_key(key.equality, exprCollation(key.expression)) == nullptr)
        return grouping_key(engine.term_of(key.expression, flow), exprType(key.expression), key.equality);
    return {ranks_on_host(engine, flow, {key.expression, order_for_equality(key.equality), false}, UINT64_MAX),
            KeyForm::kInteger};
}

KeyTerms keys_of(Engine& engine, Flow& flow, std::span<const QueryNode::GroupKey> keys) {
    KeyTerms terms;
    for (const QueryNode::GroupKey& key : keys) terms.push_back(key_of(engine, flow, key));
    return terms;
}

OrderTerm order_of(Engine& engine, Flow& flow, const QueryNode::SortKey& key, uint64_t wanted) {
    if (why_not_order_key(key.order, exprCollation(key.expression)) == nullptr)
        return OrderTerm::of(engine.term_of(key.expression, flow), exprType(key.expression), key.order,
                             key.nulls_first);
    return {{ranks_on_host(engine, flow, key, wanted), KeyForm::kInteger}, false, key.nulls_first, false};
}

}  // namespace pg_gpu
