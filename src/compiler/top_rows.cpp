#include "src/compiler/top_rows.h"

#include "src/node_walk.h"

namespace pg_gpu {
namespace {

// An integer whose order never contradicts the key's.
Operand rank_of(Translator& translator, const Ordering& ordering, const Node* key) {
    const Node* bare = without_relabeling(key);
    const std::optional<uint32_t> column = IsA(bare, Var) ? translator.column_of(as<Var>(bare)) : std::nullopt;
    if (column && translator.columns()[*column].layout.fixed_scale != Attribute::kNone)
        return translator.builder().load(kLoad, *column);
    const Operand value = translator.apply(ordering.left, translator.translate(key), exprType(key));
    const Primitive compare = ordering.order->compare;
    if (compare == op<compare_integers>) return value;
    if (compare == op<compare_bytes>) return translator.apply(op<bytes_rank>, value);
    if (compare == op<compare_floats>) return translator.apply(op<float_rank>, value);
    if (compare == op<compare_decimals>)
        return translator.apply(op<float_rank>, translator.apply(op<decimal_to_float<double>>, value));
    return translator.refuse("the device cannot rank values of this type");
}

}  // namespace

void translate_top_rows(Translator& translator, const SortKey& key, uint32_t wanted) {
    ProgramBuilder& builder = translator.builder();
    const std::optional<Comparison> comparison = find_comparison(key.operator_oid);
    if (!comparison) {
        builder.refuse("the sort operator is not supported on the device");
        return;
    }
    translator.check_collation(*comparison, exprCollation(key.expression));
    const ProgramBuilder::Checkpoint start = builder.checkpoint();
    builder.retire_undecided();
    Operand rank = rank_of(translator, *comparison->ordering, key.expression);
    if (comparison->relations == kGreater) rank = builder.apply(op<bitwise_not>, {rank});
    builder.keep_top(
        builder.apply(op<coalesce>, {rank, Operand::of(pack<int64_t>(key.nulls_first ? INT64_MIN : INT64_MAX))}),
        wanted, start);
}

}  // namespace pg_gpu
