#include "src/compiler/key_terms.h"

extern "C" {
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

const char* why_not_collated(const Comparison& comparison, Oid collation) {
    ProgramBuilder builder;
    ColumnSet columns;
    Translator(builder, columns, {}, Translator::kPlanning).check_collation(comparison, collation);
    return builder.refusal();
}

KeyForm form_of(const Order& order) {
    return order.in_set == op<in_integer_set>      ? KeyForm::kInteger
           : order.in_set == op<in_bytes_set>      ? KeyForm::kBytes
           : order.compare == op<compare_decimals> ? KeyForm::kDecimal
                                                   : KeyForm::kPair;
}

const Term* converted(const Term* value, const RecipeStep& step, KeyForm form, Oid type) {
    if (!step.operation) return value;
    if (step.operation == op<strip_padding>)
        return operation_term(step, {value},
                              {value->shape.low, {0, value->shape.high.most}, {0, value->shape.tag.most}});
    return operation_term(step, {value}, form == KeyForm::kInteger ? Shape::any_integer() : Shape::any(), 0,
                          getBaseType(type));
}

bool is_plain_numeric(const Ordering& ordering, const Term& value) {
    return ordering.order->compare == op<compare_decimals> && !ordering.left.operation && plain_scale(value);
}

// A short string is a number too.
KeyTerm as_integer_if_short(const KeyTerm& key) {
    const Shape& shape = key.term->shape;
    if (key.form != KeyForm::kBytes || shape.high.most > kMaxShortKeyBytes) return key;
    const Shape codes =
        Shape::integers(int64_t{1} << (8 * shape.high.least), (int64_t{2} << (8 * shape.high.most)) - 1);
    return {operation_term(op<short_bytes_code>, {key.term}, codes.absent_with(shape)), KeyForm::kInteger};
}

}  // namespace

const char* why_not_equality_key(Oid equality, Oid collation) {
    const std::optional<Comparison> comparison = find_comparison(equality);
    if (!comparison || comparison->relations != kEqual || !comparison->ordering->order->in_set)
        return "the device cannot hash values of this type";
    return why_not_collated(*comparison, collation);
}

const char* why_not_order_key(Oid order, Oid collation) {
    const std::optional<Comparison> comparison = find_comparison(order);
    if (!comparison || !comparison->ordering->order->has_order() ||
        comparison->ordering->order->compare == op<compare_networks>)
        return "the device cannot sort values of this type";
    return why_not_collated(*comparison, collation);
}

Oid order_for_equality(Oid equality) { return get_ordering_op_for_equality_op(equality, false); }

KeyTerm equality_key(const Term* value, Oid type, Oid equality, Side side) {
    const Ordering& ordering = *comparison_of(equality).ordering;
    const KeyForm form = form_of(*ordering.order);
    const RecipeStep& conversion = side == Side::kLeft ? ordering.left : ordering.right;
    // Equal enums have equal OIDs, so they need no ranks.
    if (conversion.given != Given::kEnumRanks) value = converted(value, conversion, form, type);
    return {converted(value, ordering.order->canonical, form, type), form};
}

KeyTerm grouping_key(const Term* value, Oid type, Oid equality) {
    if (is_plain_numeric(*comparison_of(equality).ordering, *value)) return {value, KeyForm::kInteger};
    // Strings of one size are equal with their padding exactly when they are without it.
    const Ordering& ordering = *comparison_of(equality).ordering;
    if (ordering.left.operation == op<strip_padding> && value->shape.high.spread() == 0)
        return as_integer_if_short({value, KeyForm::kBytes});
    return as_integer_if_short(equality_key(value, type, equality));
}

KeyTerm identity_key(const Term* value, Oid type) {
    const Storage storage = TypeLayout::of(type).storage;
    return as_integer_if_short({value, holds_bytes(storage) ? KeyForm::kBytes
                                       : uses_high(storage) ? KeyForm::kPair
                                                            : KeyForm::kInteger});
}

OrderTerm OrderTerm::of(const Term* value, Oid type, Oid order, bool nulls_first) {
    const Comparison comparison = comparison_of(order);
    const Ordering& ordering = *comparison.ordering;
    const KeyForm form = is_plain_numeric(ordering, *value) ? KeyForm::kInteger : form_of(*ordering.order);
    const Term* key = converted(value, ordering.left, form, type);
    if (ordering.order->compare == op<compare_floats>) key = converted(key, op<float_rank>, form, type);
    return {{key, form}, comparison.relations == kGreater, nulls_first, key == value};
}

const Term* OrderTerm::rank() const {
    const Term* rank = key.term;
    if (key.form == KeyForm::kDecimal) rank = operation_term(op<decimal_rank>, {rank}, Shape::any_integer());
    if (key.form == KeyForm::kBytes) rank = operation_term(op<bytes_rank>, {rank}, Shape::any_integer());
    if (key.form == KeyForm::kPair) rank = operation_term(op<uuid_rank>, {rank}, Shape::any_integer());
    return is_descending ? operation_term(op<bitwise_not>, {rank}, Shape::any_integer()) : rank;
}

const Term* OrderTerm::total_rank() const {
    return operation_term(op<coalesce>, {rank(), integer_term(nulls_first ? INT64_MIN : INT64_MAX)},
                          Shape::any_integer());
}

KeyCoding::KeyCoding(const KeyTerms& keys, uint64_t seed) : seed_(seed) {
    uint128_t codes = 1;
    for (const KeyTerm& key : keys) {
        const Shape& shape = key.term->shape;
        const bool has_null = key.null_is_key && !shape.is_always_present();
        if (key.form == KeyForm::kInteger && keys.size() == 1 && !has_null) {
            method_ = Method::kItself;
            return;
        }
        codes *= uint128_t{shape.low.spread()} + (has_null ? 2 : 1);
        if (key.form != KeyForm::kInteger || codes > INT64_MAX) {
            method_ = Method::kFingerprint;
            return;
        }
        ranges_.push_back({shape.low.least, shape.low.spread() + 1, has_null});
    }
}

const Term* KeyCoding::code_of(const KeyTerms& keys) const {
    if (method_ == Method::kItself) return keys[0].term;
    const Term* code = integer_term(method_ == Method::kDigits ? 0 : static_cast<int64_t>(seed_));
    int64_t codes = 1;
    for (size_t i = 0; i < keys.size(); ++i) {
        if (method_ == Method::kFingerprint) {
            code = keys[i].mixed_into(code);
        } else {
            codes *= static_cast<int64_t>(ranges_[i].values());
            const bool is_short = keys[i].term->applies(op<short_bytes_code>);
            code = table_term(is_short ? op<append_short_key> : op<append_key>,
                              {code, is_short ? keys[i].term->inputs[0] : keys[i].term},
                              {{0, codes - 1}, {0, 0}, Shape::kAnyTag}, ranges_[i]);
        }
    }
    return code;
}

const Term* same_keys(const KeyTerms& keys, const Terms& others) {
    const Term* all = nullptr;
    for (size_t i = 0; i < keys.size(); ++i) {
        const Term* same = test_term(op<same_key>, {keys[i].term, others[i]}, keys[i].how());
        all = all == nullptr ? same : test_term(op<logical_and>, {all, same});
    }
    return all;
}

}  // namespace pg_gpu
