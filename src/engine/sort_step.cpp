#include "src/engine/sort_step.h"

#include "src/node_walk.h"

namespace pg_gpu {
namespace {

bool are_too_many(const Flow& flow, uint64_t wanted) { return flow.rows > 1024 + 8 * wanted; }

// Whether rows of the same rank have the same key. NULL has one of the two extreme ranks.
bool has_exact_rank(const KeyTerm& key) {
    const Shape& shape = key.term->shape;
    return key.form == KeyForm::kInteger && (shape.is_always_present() || shape.low.magnitude() < INT64_MAX);
}

// Drops most of the rows that cannot be among the first (kernels/tables/top_scores.h). If many tie at one key's
// threshold, the next key tells them apart, and the rows that are ahead of them get the best rank.
void keep_top_rows(Engine& engine, Flow& flow, std::span<const OrderTerm> keys, uint32_t wanted) {
    constexpr size_t kMostPasses = 4;
    const Term* is_ahead = nullptr;
    for (const OrderTerm& key : keys.first(std::min(keys.size(), kMostPasses))) {
        const Term* rank = operation_term(
            op<coalesce>, {key.rank(), integer_term(key.nulls_first ? INT64_MIN : INT64_MAX)}, Shape::any_integer());
        if (is_ahead != nullptr)
            rank = operation_term(op<choose>, {is_ahead, integer_term(INT64_MIN), rank}, Shape::any_integer());
        const TopScores top{engine.device.allocate_zeros<uint64_t>(top_bucket_count(wanted) + 1), wanted, false};
        engine.sink(flow, {table_term(op<offer_rank>, {rank, flow.position()}, {}, top)});
        engine.device.launch(ThresholdTask{top}, 1);
        flow.add_clause(table_term(op<may_be_top>, {rank}, {}, top));
        engine.settle(flow);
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

// Returns the numbers of at least the first `wanted` rows.
uint32_t* sorted_numbers(QueryDevice& device, RowOrder order, uint32_t rows, uint32_t wanted) {
    // A card has warps to spare for counting, and a launch costs it more than many comparisons.
    constexpr uint32_t kMostInOneRun = 1024;
    constexpr uint32_t kFewRows = 1U << 18;
    const uint32_t run_rows = device.is_host()        ? 2
                              : rows <= kMostInOneRun ? kMostInOneRun
                              : rows <= kFewRows      ? 128
                                                      : 32;
    const uint32_t share_rows = device.is_host() ? 1024 : rows <= kFewRows ? 1 : 8;
    auto* runs = device.allocate<uint32_t>(rows);
    device.launch(SortRunsTask{order, rows, run_rows, runs}, rows);
    auto* merged = rows > run_rows ? device.allocate<uint32_t>(rows) : nullptr;
    for (uint32_t length = run_rows; length < rows; length *= 2) {
        const MergeRunsTask task{order, rows, length, wanted, share_rows, runs, merged};
        device.launch(task, device.is_host() ? task.shares() : divide_up(task.shares(), 32U));
        std::swap(runs, merged);
    }
    return runs;
}

}  // namespace

Flow sort_rows(Engine& engine, Flow flow, const QueryNode::Sort& sort, std::span<const ColumnId> outputs,
               uint64_t wanted) {
    Vector<OrderTerm> keys;
    for (const QueryNode::SortKey& key : sort.keys)
        keys.push_back(OrderTerm::of(engine.term_of(key.expression, flow.columns), exprType(key.expression), key.order,
                                     key.nulls_first));
    engine.settle(flow);
    wanted = std::max<uint64_t>(wanted, 1);
    if (wanted <= kMaxTopRows && are_too_many(flow, wanted)) keep_top_rows(engine, flow, keys, wanted);

    Terms terms = flow.columns.of(outputs);
    for (const OrderTerm& key : keys) terms.push_back(key.key.term);
    const StoredRows stored = engine.store(flow, terms);
    Vector<OrderedColumn> columns;
    for (size_t i = 0; i < keys.size(); ++i) {
        columns.push_back(
            {stored.columns[outputs.size() + i], keys[i].key.form, keys[i].is_descending, keys[i].nulls_first});
        engine.require_decided(stored, outputs.size() + i);
    }
    const RowOrder order{engine.device.upload(columns.data(), columns.size()), static_cast<uint32_t>(columns.size())};
    StoredRows numbers{static_cast<uint32_t>(std::min<uint64_t>(wanted, stored.rows)), {}, {}};
    numbers.add_numbers(sorted_numbers(engine.device, order, stored.rows, numbers.rows), stored.rows);
    Flow sorted = engine.flow_over(numbers);
    const Term* row = Engine::column_of(sorted, 0);
    for (size_t i = 0; i < outputs.size(); ++i) sorted.columns.set(outputs[i], stored.gather(i, row));
    return sorted;
}

RowWindow RowWindow::of(Engine& engine, const QueryNode::Limit& limit) {
    const auto bound = [&](const Node* expression, uint64_t otherwise) -> uint64_t {
        const std::optional<NullableDatum> value =
            expression != nullptr ? engine.constants.value_of(expression) : NullableDatum{0, true};
        if (!value || (!value->isnull && DatumGetInt64(value->value) < 0))
            engine.device.fail("its LIMIT or OFFSET raises an error");
        return value && !value->isnull && engine.device.is_working() ? DatumGetInt64(value->value) : otherwise;
    };
    const uint64_t first = bound(limit.offset, 0);
    return {first, first + bound(limit.count, INT64_MAX)};
}

Flow limit_rows(Engine& engine, Flow flow, RowWindow window, std::span<const ColumnId> outputs) {
    engine.settle(flow);
    const auto end = static_cast<uint32_t>(std::min<uint64_t>(window.end, flow.rows));
    const auto first = static_cast<uint32_t>(std::min<uint64_t>(window.first, end));
    if (first == 0 && end == flow.rows) return flow;
    const Term* ordinal = flow.ordinal();
    const Term* is_wanted = test_term(op<compare_integers>, {ordinal, integer_term(end)}, kLess);
    const Engine::Piece piece{
        &flow, flow.columns.of(outputs),
        operation_term(op<choose>, {is_wanted, ordinal, literal_term(absent(null))}, Shape::any_integer())};
    return engine.flow_over(engine.store({&piece, 1}, end).slice(first, end - first), outputs);
}

}  // namespace pg_gpu
