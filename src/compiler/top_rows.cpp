#include "src/compiler/top_rows.h"

#include "src/compiler/kinds/collation/order.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

// An integer whose order never contradicts the key's, or else Ranks.
struct Rank {
    Operand operand;
    bool is_rough = false;
};

Rank rank_of(Translator& translator, const Comparison& comparison, const Node* key) {
    const Node* bare = without_relabeling(key);
    const std::optional<uint32_t> column = IsA(bare, Var) ? translator.column_of(as<Var>(bare)) : std::nullopt;
    if (column && translator.columns()[*column].layout.fixed_scale != Attribute::kNone)
        return {translator.builder().load(kLoad, *column)};
    const Operand value = translator.apply(comparison.ordering->left, translator.translate(key), exprType(key));
    if (is_linguistic(comparison, exprCollation(key)))
        return {rank_by_alphabet(translator, value, exprCollation(key)), true};
    if (value.accuracy != Operand::Accuracy::kExact)
        return {translator.builder().apply(op<ranks_of_bounded>, {value}), true};
    translator.check_collation(comparison, exprCollation(key));
    const Primitive compare = comparison.ordering->order->compare;
    if (compare == op<compare_integers>) return {value};
    if (compare == op<compare_bytes>) return {translator.apply(op<bytes_rank>, value)};
    if (compare == op<compare_floats>) return {translator.apply(op<float_rank>, value)};
    if (compare == op<compare_decimals>)
        return {translator.apply(op<float_rank>, translator.apply(op<decimal_to_float<double>>, value))};
    return {translator.refuse("the device cannot rank values of this type")};
}

}  // namespace

int64_t sort_options(Oid order, bool nulls_first) {
    return (comparison_of(order).relations == kGreater ? kDescending : 0) | (nulls_first ? kNullsFirst : 0);
}

void translate_top_rows(Translator& translator, const SortKey& key, uint32_t wanted) {
    ProgramBuilder& builder = translator.builder();
    const std::optional<Comparison> comparison = find_comparison(key.operator_oid);
    if (!comparison) {
        builder.refuse("the sort operator is not supported on the device");
        return;
    }
    const ProgramBuilder::Checkpoint start = builder.checkpoint();
    builder.retire_undecided();
    auto [rank, is_rough] = rank_of(translator, *comparison, key.expression);
    if (is_rough) {
        rank = builder.apply(op<ranks_in_order>, {rank}, sort_options(key.operator_oid, key.nulls_first));
    } else {
        if (comparison->relations == kGreater) rank = builder.apply(op<bitwise_not>, {rank});
        rank = builder.apply(op<coalesce>, {rank, Operand::of(pack<int64_t>(key.nulls_first ? INT64_MIN : INT64_MAX))});
    }
    builder.keep_top(is_rough ? kKeepRoughTop : kKeepTop, rank, wanted, start);
}

}  // namespace pg_gpu
