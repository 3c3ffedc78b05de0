#include "src/compiler/arrays.h"

#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

Oid element_of(Oid array_type) { return get_base_element_type(array_type); }

// The device compares elements as they are stored, which is right for these.
bool can_compare(Translator& translator, const Comparison& comparison, ValueKind kind) {
    const Ordering& ordering = *comparison.ordering;
    const Primitive compare = ordering.order->compare;
    const bool is_equality = comparison.is_equality();
    const bool is_as_stored = (!ordering.left.operation && !ordering.right.operation) ||
                              ordering.left.operation == op<strip_padding> ||
                              (ordering.left.operation == op<enum_rank> && is_equality);
    translator.check_collation(comparison, kind.collation);
    if (is_as_stored && compare != op<compare_json> && (compare != op<compare_networks> || is_equality)) return true;
    translator.refuse(psprintf("the device cannot compare elements of type %s in this way", format_type_be(kind.type)));
    return false;
}

}  // namespace

ElementType element_type(Oid type) {
    const TypeLayout layout = TypeLayout::of(type);
    int16 length = 0;
    bool by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(type, &length, &by_value, &alignment);
    return {length, alignment_in_bytes(alignment), layout.storage, layout.base_type == BPCHAROID, 0, false, 0};
}

Elements::Elements(ProgramBuilder& builder, Datum datum) {
    ArrayType* array = DatumGetArrayTypeP(datum);
    char alignment = 0;
    type = ARR_ELEMTYPE(array);
    get_typlenbyvalalign(type, &length, &by_value, &alignment);
    if (builder.check(limits::kListMembers, ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))))
        deconstruct_array(array, type, length, by_value, alignment, &values, &nulls, &count);
}

Operand translate_array_operator(Translator& translator, const Call& call) {
    const Oid type = element_of(call.arguments[0].type);
    const Ordering* ordering = OidIsValid(type) ? find_ordering(type) : nullptr;
    if (ordering == nullptr) {
        return translator.refuse(
            psprintf("the device cannot compare the elements of %s", format_type_be(call.arguments[0].type)));
    }
    can_compare(translator, {ordering, kEqual}, {type, call.collation});
    const Operand left = translator.translate(call.arguments[0]);
    return translator.builder().apply(call.step.operation, {left, translator.translate(call.arguments[1])},
                                      bits_as<int64_t>(element_type(type)));
}

Operand translate_array_subscript(Translator& translator, const SubscriptingRef* reference) {
    const bool is_one_element = reference->refassgnexpr == nullptr && reference->reflowerindexpr == NIL &&
                                list_length(reference->refupperindexpr) == 1;
    const Oid type = element_of(reference->refcontainertype);
    if (!is_one_element || !OidIsValid(type) || get_typlen(reference->refcontainertype) != -1 ||
        get_typlen(type) < -1) {
        return translator.refuse("only a single subscript of an array or of jsonb is supported on the device");
    }
    const Operand array = translator.translate(reference->refexpr);
    return translator.builder().apply(op<array_element>,
                                      {array, translator.translate(each(reference->refupperindexpr)[0])},
                                      bits_as<int64_t>(element_type(type)));
}

Operand translate_element_test(Translator& translator, const ScalarArrayOpExpr* test, Operand subject) {
    const Node* array = each(test->args)[1];
    const Oid type = element_of(exprType(array));
    const std::optional<Comparison> comparison = find_comparison(test->opno);
    if (!comparison || !OidIsValid(type))
        return translator.refuse("only a comparison can be applied to each element of an array column");
    if (!can_compare(translator, *comparison, {type, test->inputcollid})) return translator.refuse(nullptr);
    ElementType elements = element_type(type);
    elements.is_padded = comparison->ordering->left.operation == op<strip_padding>;
    elements.relations = comparison->relations;
    elements.needs_all = !test->useOr;
    return translator.apply_with(op<test_elements>, {subject, translator.translate(array)}, bits_as<int64_t>(elements));
}

}  // namespace pg_gpu
