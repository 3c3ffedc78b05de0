#include "src/engine/sort_step.h"

#include "src/compiler/top_rows.h"
#include "src/engine/host_calls.h"
#include "src/engine/keys.h"
#include "src/engine/sorting.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

bool are_too_many(const Flow& flow, uint64_t wanted) { return flow.rows > 1024 + 8 * wanted; }

// Whether rows of the same rank have the same key. NULL has one of the two extreme ranks.
bool has_exact_rank(const KeyTerm& key) {
    const Shape& shape = key.term->shape;
    return key.form == KeyForm::kInteger && (shape.is_always_present() || shape.low.magnitude() < INT64_MAX);
}

// Drops the rows whose `earliest` rank is worse than that of enough rows' `latest`.
TopScores drop_later_rows(Engine& engine, Flow& flow, const Term* latest, const Term* earliest, uint32_t wanted) {
    const TopScores top{engine.device.allocate_zeros<uint64_t>(top_bucket_count(wanted) + 1), wanted, false};
    engine.sink(flow, {table_term(op<offer_rank>, {latest, flow.position()}, {}, top)});
    engine.device.launch(ThresholdTask{top}, 1);
    flow.add_clause(table_term(op<may_be_top>, {earliest}, {}, top));
    engine.settle(flow);
    return top;
}

// Such a key is costly, so its ranks are stored.
OrderTerm rough_order(Engine& engine, Flow& flow, const QueryNode::SortKey& key, uint64_t wanted) {
    if (wanted <= kMaxTopRows && flow.rows > 4 * wanted) {
        const Term* rising = operation_term(op<ranks_of_bounded>, {engine.term_of(key.expression, flow)}, Shape::any());
        const Term* ranks =
            operation_term(op<ranks_in_order>, {rising}, Shape::any(), sort_options(key.order, key.nulls_first));
        const Term* stored = engine.store(flow, {ranks}).gather(0, engine.remember(flow, flow.ordinal()));
        drop_later_rows(engine, flow, stored, operation_term(op<earliest_rank>, {stored}, Shape::any_integer()),
                        wanted);
    }
    return OrderTerm::of(call_on_host(engine, flow, key.expression, nullptr), exprType(key.expression), key.order,
                         key.nulls_first);
}

// Drops most of the rows that cannot be among the first (kernels/tables/top_scores.h). If many tie at one key's
// threshold, the next key tells them apart, and the rows that are ahead of them get the best rank.
void keep_top_rows(Engine& engine, Flow& flow, std::span<const OrderTerm> keys, uint32_t wanted) {
    constexpr size_t kMostPasses = 4;
    const Term* is_ahead = nullptr;
    for (const OrderTerm& key : keys.first(std::min(keys.size(), kMostPasses))) {
        const Term* rank = key.total_rank();
        if (is_ahead != nullptr)
            rank = operation_term(op<choose>, {is_ahead, integer_term(INT64_MIN), rank}, Shape::any_integer());
        const TopScores top = drop_later_rows(engine, flow, rank, rank, wanted);
        if (!are_too_many(flow, wanted) || !has_exact_rank(key.key)) return;
        uint64_t threshold = 0;
        engine.device.download(at_offset<uint8_t>(&threshold, 0),
                               at_offset<uint8_t>(top.scores + top_bucket_count(wanted), 0), sizeof(threshold));
        engine.device.flush();
        const auto tied_rank = static_cast<int64_t>(threshold ^ INT64_MAX);
        // At the best rank, a row that is ahead cannot be told from one that ties.
        if (tied_rank == INT64_MIN && is_ahead != nullptr) return;
        is_ahead = test_term(op<compare_integers>, {rank, integer_term(tied_rank)}, kLess);
    }
}

}  // namespace

// The host ranks a key only after the keys before it have dropped what they can.
Flow sort_rows(Engine& engine, Flow flow, const QueryNode::Sort& sort, std::span<const ColumnId> outputs,
               const WantedRows& rows) {
    engine.settle(flow);
    if (!rows.are_first_of_all()) keep_leading_rows(engine, flow, sort, rows);
    const uint64_t wanted = rows.are_first_of_all() ? std::max<uint64_t>(rows.count, 1) : UINT64_MAX;
    Vector<OrderTerm> keys;
    const auto narrow = [&] {
        if (wanted <= kMaxTopRows && are_too_many(flow, wanted)) keep_top_rows(engine, flow, keys, wanted);
    };
    for (const QueryNode::SortKey& key : sort.keys) {
        if (why_not_order_key(key.order, exprCollation(key.expression)) != nullptr) narrow();
        keys.push_back(sort.is_rough && keys.empty() ? rough_order(engine, flow, key, wanted)
                                                     : order_of(engine, flow, key, keys.empty() ? wanted : UINT64_MAX));
    }
    narrow();
    SortedRows sorted = sort_terms(engine, flow, flow.columns.of(outputs), keys, wanted);
    for (size_t i = 0; i < outputs.size(); ++i) sorted.flow.columns.set(outputs[i], sorted.term(i));
    return sorted.flow;
}

}  // namespace pg_gpu
