#include "src/compiler/json_paths.h"

#include "src/compiler/arrays.h"
#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_type.h"
#include "common/string.h"
#include "utils/builtins.h"
}

namespace pg_gpu {
namespace {

Operand key_operand(NullableDatum key) { return Translator::literal(key, TypeLayout::of(TEXTOID)); }

Operand step(Translator& translator, Operand json, NullableDatum key) {
    Value index = absent(null);
    if (!key.isnull) {
        const char* text = c_string_of(key.value);
        char* end = nullptr;
        errno = 0;
        const int number = strtoint(text, &end, 10);
        if (end != text && *end == '\0' && errno == 0) index = pack<int64_t>(number);
    }
    return translator.apply(op<json_step>, {json, key_operand(key), Operand::of(index)});
}

// Gives the keys to `use`, or else what a call with unknown keys gives.
template <class Use>
Operand with_keys(Translator& translator, const Call& call, Use use) {
    const Operand json = translator.translate(call.arguments[0]);
    const std::optional<Datum> keys = translator.require_constant(call.arguments[1], "the list of keys");
    return keys ? use(json, Elements(translator.builder(), *keys))
                : translator.without_constant(call.arguments[1], {json});
}

Operand has_keys(Translator& translator, const Call& call, bool needs_all) {
    return with_keys(translator, call, [&](Operand json, const Elements& keys) {
        Operand result = Operand::of(boolean(needs_all));
        for (int i = 0; i < keys.count; ++i) {
            if (keys.nulls[i]) continue;
            const Operand found = translator.apply(
                op<json_has>, {translator.builder().share(json), key_operand({keys.values[i], false})});
            result = translator.apply(needs_all ? op<logical_and> : op<logical_or>, {result, found});
        }
        return translator.apply(op<choose>, {translator.apply(op<is_null>, json), Operand::of(absent(null)), result});
    });
}

}  // namespace

void simplify_json_text(ProgramBuilder& builder, Operand subject, std::span<const Value> strings) {
    const auto may_be_number = [](Value string) {
        if (!string.is_present()) return false;
        const Bytes text = unpack<Bytes>(string);
        return text.size > 0 && (text.data[0] == '-' || (text.data[0] >= '0' && text.data[0] <= '9'));
    };
    if (std::none_of(strings.begin(), strings.end(), may_be_number))
        builder.replace_last(subject, op<json_to_text>, op<json_to_word>);
}

Operand translate_json_path(Translator& translator, const Call& call) {
    return with_keys(translator, call, [&](Operand json, const Elements& keys) {
        for (int i = 0; i < keys.count; ++i) json = step(translator, json, {keys.values[i], keys.nulls[i]});
        return json;
    });
}

Operand translate_json_subscripts(Translator& translator, const SubscriptingRef* reference) {
    Operand json = translator.translate(reference->refexpr);
    for (const Node* subscript : each(reference->refupperindexpr)) {
        const Argument argument{subscript, {}, exprType(subscript)};
        const std::optional<Datum> key = translator.require_constant(argument, "a subscript of jsonb");
        if (!key) {
            json = translator.without_constant(argument, {json});
        } else {
            const bool is_number = argument.type == INT4OID;
            json = step(translator, json,
                        {is_number ? CStringGetTextDatum(psprintf("%d", DatumGetInt32(*key))) : *key, false});
        }
    }
    return json;
}

Operand translate_json_has_any(Translator& translator, const Call& call) { return has_keys(translator, call, false); }

Operand translate_json_has_all(Translator& translator, const Call& call) { return has_keys(translator, call, true); }

}  // namespace pg_gpu
