#include "src/compiler/forms.h"

#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

// Two operands that are needed again after they have been compared.
struct Pair {
    Pair(Translator& translator, const Node* first, const Node* second)
        : left{nullptr, translator.translate(first), exprType(first)},
          right{nullptr, translator.translate(second), exprType(second)} {}

    Operand test(Translator& translator, Oid operator_oid, Oid collation) const {
        translator.builder().share(left.operand);
        translator.builder().share(right.operand);
        return translator.call_operator(operator_oid, {std::array{left, right}, collation});
    }

    Argument left;
    Argument right;
};

bool is_string(Oid type) { return type == TEXTOID || type == VARCHAROID; }

Operand refuse_cast(Translator& translator, Oid from, Oid to) {
    return translator.refuse(
        psprintf("the cast from %s to %s is not supported on the device", format_type_be(from), format_type_be(to)));
}

Operand to_text(Translator& translator, Operand value, Oid type) {
    const TextCast* cast = find_text_cast(type);
    if (is_string(type)) return value;
    return cast != nullptr && cast->to_text.operation ? translator.apply(cast->to_text, value, type)
                                                      : refuse_cast(translator, type, TEXTOID);
}

Operand empty_text() {
    static constexpr uint8_t kNothing[1] = {};
    return Operand::of(pack(Bytes{kNothing, 0}), true);
}

// Of an argument that may have any type. An untyped literal is a C string.
Operand text_of(Translator& translator, const Argument& argument) {
    const ScanConstant* literal = argument.type == UNKNOWNOID ? translator.constant_of(argument.expression) : nullptr;
    if (literal == nullptr || !literal->is_known)
        return to_text(translator, translator.translate(argument), getBaseType(argument.type));
    if (literal->value.isnull) return Operand::of(absent(null));
    return Translator::literal({CStringGetTextDatum(DatumGetCString(literal->value.value)), false},
                               TypeLayout::of(TEXTOID));
}

}  // namespace

Operand translate_null_if(Translator& translator, const NullIfExpr* form) {
    const Pair pair(translator, each(form->args)[0], each(form->args)[1]);
    const Operand are_equal = pair.test(translator, form->opno, form->inputcollid);
    translator.builder().release(pair.right.operand);
    return translator.apply(op<choose>, {are_equal, Operand::of(absent(null)), pair.left.operand});
}

Operand translate_distinct(Translator& translator, const DistinctExpr* form) {
    const Pair pair(translator, each(form->args)[0], each(form->args)[1]);
    const Operand are_equal = pair.test(translator, form->opno, form->inputcollid);
    return translator.apply(op<is_distinct>, {pair.left.operand, pair.right.operand, are_equal});
}

Operand translate_extreme(Translator& translator, const MinMaxExpr* form) {
    const Ordering* ordering = find_ordering(form->minmaxtype);
    if (ordering == nullptr) {
        return translator.refuse(psprintf("the device cannot sort type %s", format_type_be(form->minmaxtype)));
    }
    const Comparison wins{ordering, form->op == IS_GREATEST ? kGreater : kLess};
    Operand best = translator.translate(each(form->args).front());
    for (const Node* argument : each(form->args).subspan(1)) {
        const Operand next = translator.translate(argument);
        const Operand verdict =
            translator.compare(wins, translator.builder().share(next), translator.builder().share(best),
                               {form->minmaxtype, form->inputcollid});
        best = translator.apply(op<prefer>, {best, next, verdict});
    }
    return best;
}

Operand translate_boolean_test(Translator& translator, const BooleanTest* form) {
    const BoolTestType test = form->booltesttype;
    const Primitive positive = test == IS_TRUE || test == IS_NOT_TRUE     ? op<is_truth<true>>
                               : test == IS_FALSE || test == IS_NOT_FALSE ? op<is_truth<false>>
                                                                          : op<is_null>;
    const Operand result = translator.apply(positive, translator.translate(form->arg));
    const bool is_negated = test == IS_NOT_TRUE || test == IS_NOT_FALSE || test == IS_NOT_UNKNOWN;
    return is_negated ? translator.apply(op<logical_not>, result) : result;
}

// The first pair that is not equal decides, so this goes from the last pair to the first.
Operand translate_row_comparison(Translator& translator, const RowCompareExpr* form) {
    ProgramBuilder& builder = translator.builder();
    std::optional<Operand> rest;
    for (int i = list_length(form->opnos) - 1; i >= 0; --i) {
        const std::optional<Comparison> comparison = find_comparison(list_nth_oid(form->opnos, i));
        if (!comparison)
            return translator.refuse("it compares rows with an operator that is not supported on the device");
        const Pair pair(translator, each(form->largs)[i], each(form->rargs)[i]);
        const ValueKind kind{pair.left.type, list_nth_oid(form->inputcollids, i)};
        if (rest) {
            const Operand are_equal =
                translator.compare({comparison->ordering, kEqual}, builder.share(pair.left.operand),
                                   builder.share(pair.right.operand), kind);
            rest = builder.apply(
                op<choose>,
                {are_equal, *rest, translator.compare(*comparison, pair.left.operand, pair.right.operand, kind)});
        } else {
            rest = translator.compare(*comparison, pair.left.operand, pair.right.operand, kind);
        }
    }
    return rest ? *rest : translator.refuse("it compares empty rows");
}

Operand translate_text_cast(Translator& translator, const CoerceViaIO* form) {
    const Oid from = getBaseType(exprType(as<Node>(form->arg)));
    const Operand value = translator.translate(form->arg);
    if (is_string(form->resulttype)) return to_text(translator, value, from);
    const TextCast* cast = find_text_cast(form->resulttype);
    if (!is_string(from) || cast == nullptr) return refuse_cast(translator, from, form->resulttype);
    const bool is_cut_short =
        cast->from_json_text && translator.builder().replace_last(value, op<json_to_text>, cast->from_json_text);
    return translator.apply(is_cut_short ? cast->from_decimal : cast->from_text, value, form->resulttype);
}

Operand translate_swapped(Translator& translator, const Call& call) {
    return translator.apply(call.step,
                            {translator.translate(call.arguments[1]), translator.translate(call.arguments[0])});
}

Operand translate_concat(Translator& translator, const Call& call) {
    Operand result = empty_text();
    for (const Argument& argument : call.arguments) {
        const Operand text = translator.apply(op<coalesce>, {text_of(translator, argument), empty_text()});
        result = translator.apply(op<concatenate>, {result, text});
    }
    return result;
}

// The result so far is NULL until there has been a value.
Operand translate_separated_concat(Translator& translator, const Call& call) {
    ProgramBuilder& builder = translator.builder();
    const Operand separator = translator.translate(call.arguments[0]);
    Operand result = Operand::of(absent(null));
    for (const Argument& argument : call.arguments.subspan(1)) {
        const Operand start = translator.apply(op<concatenate>, {builder.share(result), builder.share(separator)});
        const Operand longer = translator.apply(
            op<concatenate>, {translator.apply(op<coalesce>, {start, empty_text()}), text_of(translator, argument)});
        result = translator.apply(op<coalesce>, {longer, result});
    }
    // Cutting the separator to nothing leaves its NULL.
    const Operand nothing = translator.apply(op<leftmost>, {separator, Operand::of(pack<int64_t>(0))});
    return translator.apply(op<concatenate>, {nothing, translator.apply(op<coalesce>, {result, empty_text()})});
}

Operand translate_width_bucket(Translator& translator, const Call& call) {
    const Operand value = translator.translate(call.arguments[0]);
    const Operand near = translator.translate(call.arguments[1]);
    const Operand far = translator.translate(call.arguments[2]);
    const Operand count = translator.translate(call.arguments[3]);
    if (call.step.operation == op<float_bucket>) {
        const Operand bounds = translator.apply(op<pair_floats>, {near, far});
        const Operand bucket = translator.apply(call.step, {value, count, translator.builder().share(bounds)});
        return translator.apply(op<after_evaluating>, {bucket, bounds});
    }
    const Operand offset = translator.apply(op<subtract_decimals>, {value, translator.builder().share(near)});
    return translator.apply(call.step, {offset, translator.apply(op<subtract_decimals>, {far, near}), count});
}

}  // namespace pg_gpu
