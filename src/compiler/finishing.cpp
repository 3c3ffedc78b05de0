#include "src/compiler/finishing.h"

#include "src/node_walk.h"

extern "C" {
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

constexpr uint64_t kMaxFilterWords = uint64_t{1} << 18;  // a streamed scan sends the filter with every chunk

// An integer whose order never contradicts the key's.
Operand rank_of(Translator& translator, const Ordering& ordering, const Node* key) {
    const Node* bare = without_relabeling(key);
    const std::optional<uint32_t> column = IsA(bare, Var) ? translator.column_of(as<Var>(bare)) : std::nullopt;
    if (column && translator.columns()[*column].layout.fixed_scale != Attribute::kNone)
        return translator.builder().load(kLoad, *column);
    const Operand value = translator.apply(ordering.left, translator.translate(key), exprType(key));
    const Operator compare = ordering.order->compare;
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

bool JoinKeys::can_filter(Oid equality, Oid collation) {
    const std::optional<Comparison> comparison = find_comparison(equality);
    if (!comparison || comparison->relations != kEqual || !comparison->ordering->order->in_set) return false;
    const Ordering& ordering = *comparison->ordering;
    return ordering.left.given != Given::kSessionZone && ordering.right.given != Given::kSessionZone &&
           (!ordering.order->is_collated || (OidIsValid(collation) && get_collation_isdeterministic(collation)));
}

JoinKeys::JoinKeys(Oid equality, Oid other_type)
    : ordering_(find_comparison(equality).value_or(Comparison{}).ordering), layout_(TypeLayout::of(other_type)) {}

Operand JoinKeys::fingerprint(ProgramBuilder& builder, Operand key, const RecipeStep& conversion) const {
    const Order& order = *ordering_->order;
    // Equal enums have equal OIDs, so they need no ranks.
    if (conversion.operation && conversion.given == Given::kNothing) key = builder.apply(conversion.operation, {key});
    if (order.canonical) key = builder.apply(order.canonical, {key});
    if (order.in_set == op<in_integer_set>) return key;
    return builder.apply(order.in_set == op<in_bytes_set> ? op<bytes_fingerprint> : op<wide_fingerprint>, {key});
}

bool JoinKeys::add(Datum key) {
    const Value value =
        fingerprint(folder_, Translator::literal({key, false}, layout_), ordering_->right).constant.value;
    fingerprints_.push_back(value.low);
    return value.is_present() && limits::kJoinKeys.allows(size());
}

void JoinKeys::translate(Translator& translator, const Node* column) const {
    ProgramBuilder& builder = translator.builder();
    const auto [least, greatest] = std::minmax_element(fingerprints_.begin(), fingerprints_.end());
    KeyFilter filter{0, 0, std::min(std::bit_ceil(size() + 1), kMaxFilterWords) - 1};
    uint64_t words = filter.word_mask + 1;
    const uint64_t spread = size() == 0 ? UINT64_MAX : wrapping_subtract(*greatest, *least);
    if (spread / 32 < std::min<uint64_t>(64 * words + 8192, kMaxFilterWords)) {
        filter = {*least, spread + 1, 0};
        words = spread / 32 + 1;
    }
    const int64_t offset = builder.add_table(sizeof(KeyFilter) + words * sizeof(uint32_t));
    *builder.table<KeyFilter>(offset) = filter;
    auto* bits = builder.table<uint32_t>(offset + int64_t{sizeof(KeyFilter)});
    for (const int64_t key : fingerprints_) bits[filter.probe(key).word] |= filter.probe(key).bits;
    builder.filter(
        builder.apply(op<may_have_key>, {fingerprint(builder, translator.translate(column), ordering_->left)}, offset));
}

}  // namespace pg_gpu
