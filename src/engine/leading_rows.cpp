#include "src/engine/leading_rows.h"

#include "src/compiler/term_forms.h"
#include "src/engine/group_cells.h"
#include "src/engine/keys.h"
#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
}

namespace pg_gpu {
namespace {

constexpr uint32_t kFewestRows = 4096;
constexpr uint64_t kMostWanted = 100;

const Term* read_rank(const Accumulators& accumulators, const Term* cell) {
    return table_term(op<read_accumulator>, {cell}, Shape::integers(INT64_MIN, INT64_MAX), accumulators.column(0));
}

// A group's rows are dealt into as many buckets as are wanted. So many rows reach the worst of the buckets' best ranks.
// An empty bucket has the worst rank of all, and its group keeps every row.
const Term* cut_off(Engine& engine, Flow& flow, const Groups& groups, const Term* rank, uint32_t wanted) {
    const Term* count = integer_term(wanted);
    const uint32_t bucket_count = groups.cell_count * wanted;
    const Term* mixed = KeyTerm{flow.position(), KeyForm::kInteger}.mixed_into(integer_term(0));
    const Term* dealt = integer_operation(op<integer_remainder>,
                                          integer_operation(op<bitwise_and>, mixed, integer_term(INT64_MAX)), count);
    const Term* bucket = plus(integer_operation(op<multiply_integers<int64_t>>, groups.cell, count), dealt);
    const Accumulators best(engine, flow, up_to(bucket, bucket_count - 1), bucket_count,
                            std::array{Accumulated{Accumulator::kLeast, rank}});
    Flow buckets = engine.flow_over(bucket_count);
    const Term* group = integer_operation(op<divide_integers<int64_t>>, buckets.position(), count);
    const Accumulators worst(engine, buckets, up_to(group, groups.cell_count - 1), groups.cell_count,
                             std::array{Accumulated{Accumulator::kGreatest, read_rank(best, buckets.position())}});
    return read_rank(worst, groups.cell);
}

// The greatest number that a clause lets a column have, if it compares that with an integer.
uint64_t bound_of(Engine& engine, const Node* clause, ColumnId column) {
    const std::optional<Comparison> comparison =
        IsA(clause, OpExpr) ? find_comparison(as<OpExpr>(clause)->opno) : std::nullopt;
    if (!comparison) return UINT64_MAX;
    const std::span<Node*> sides = each(as<OpExpr>(clause)->args);
    const bool is_left = IsA(sides[0], Var);
    const Var* variable = as<Var>(sides[is_left ? 0 : 1]);
    const Node* bound = sides[is_left ? 1 : 0];
    const Oid type = exprType(bound);
    if (!IsA(variable, Var) || variable->varattno != column || contain_var_clause(as<Node>(bound)) ||
        (type != INT4OID && type != INT8OID) || (comparison->relations & (is_left ? kGreater : kLess)) != 0)
        return UINT64_MAX;
    const std::optional<NullableDatum> found = engine.constants.value_of(bound);
    if (!found || found->isnull) return UINT64_MAX;
    const int64_t value = type == INT4OID ? DatumGetInt32(found->value) : DatumGetInt64(found->value);
    return std::max<int64_t>(value, 1) - ((comparison->relations & kEqual) != 0 ? 0 : 1);
}

}  // namespace

WantedRows WantedRows::by(Engine& engine, const QueryNode::Filter& filter, const QueryNode::Window& window) {
    if (window.order.empty()) return {};
    WantedRows wanted{UINT64_MAX, window.partition, window.order[0].expression};
    for (const QueryNode::Computed& computed : window.functions) {
        const Oid function = as<WindowFunc>(computed.expression)->winfnoid;
        if (function != F_ROW_NUMBER && function != F_RANK_ && function != F_DENSE_RANK_) return {};
        for (const Node* clause : each(filter.clauses)) {
            const uint64_t bound = bound_of(engine, clause, computed.column);
            if (function != F_DENSE_RANK_ || bound == 1) wanted.count = std::min(wanted.count, bound);
        }
    }
    return wanted;
}

void keep_leading_rows(Engine& engine, Flow& flow, const QueryNode::Sort& sort, const WantedRows& wanted) {
    const auto key = std::ranges::find_if(sort.keys, [&](const QueryNode::SortKey& one) {
        return std::ranges::none_of(
            wanted.groups, [&](const QueryNode::GroupKey& other) { return equal(one.expression, other.expression); });
    });
    const auto is_for_host = [](const QueryNode::GroupKey& one) {
        return why_not_equality_key(one.equality, exprCollation(one.expression)) != nullptr;
    };
    if (flow.rows < kFewestRows || wanted.count == 0 || wanted.count > kMostWanted || key == sort.keys.end() ||
        (wanted.order != nullptr && !equal(wanted.order, key->expression)) ||
        why_not_order_key(key->order, exprCollation(key->expression)) != nullptr ||
        std::ranges::any_of(wanted.groups, is_for_host))
        return;
    const Term* rank = order_of(engine, flow, *key).total_rank();
    Vector<Accumulated> best;
    if (wanted.count == 1) best.push_back({Accumulator::kLeast, rank});
    const Groups groups(engine, flow, keys_of(engine, flow, wanted.groups), Groups::kUnknown, best);
    if (wanted.count > 1 && groups.cell_count * wanted.count > flow.rows) return;
    const Term* last = wanted.count == 1 ? read_rank(*groups.accumulators, groups.cell)
                                         : cut_off(engine, flow, groups, rank, static_cast<uint32_t>(wanted.count));
    flow.add_clause(compared(rank, kLess | kEqual, last));
    engine.settle(flow);
}

}  // namespace pg_gpu
