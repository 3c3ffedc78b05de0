#include "src/compiler/kinds/collation/order.h"

#include "src/compiler/collations.h"
#include "src/compiler/kinds/collation/alphabet.h"
#include "src/compiler/term_forms.h"

extern "C" {
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

int64_t add_alphabet(Translator& translator, Oid collation) {
    translator.require_bytewise_equality(collation);
    if (translator.builder().refusal() != nullptr) return 0;
    const std::span<const uint8_t> alphabet = alphabet_of(collation);
    if (alphabet.empty())
        translator.refuse(
            psprintf("collation \"%s\" does not sort text letter by letter", get_collation_name(collation)));
    return translator.builder().add_table(alphabet);
}

// No row could be told from a constant that starts otherwise.
bool starts_with_known_letters(const Operand& operand, const CaseMap& alphabet) {
    if (!operand.is_constant() || !operand.constant.is_bytes) return true;
    Letters letters(unpack<Bytes>(operand.constant.value), alphabet);
    return letters.next() != CaseMap::kUnsure && letters.are_settled();
}

}  // namespace

bool is_linguistic(const Comparison& comparison, Oid collation) {
    return comparison.ordering->order->is_collated && !comparison.is_equality() && OidIsValid(collation) &&
           !sorts_by_bytes(collation);
}

Operand compare_by_alphabet(Translator& translator, Operand left, Operand right, uint8_t relations, Oid collation) {
    ProgramBuilder& builder = translator.builder();
    const int64_t alphabet = add_alphabet(translator, collation);
    if (builder.refusal() != nullptr) return builder.refuse(nullptr);
    for (const Operand& side : {left, right}) {
        if (!starts_with_known_letters(side, *builder.table<CaseMap>(alphabet)))
            builder.refuse(
                psprintf("the device does not know where collation \"%s\" sorts the first letters of its constant",
                         get_collation_name(collation)));
    }
    return builder.apply(op<compare_alphabetically>, {left, right, Operand::of(pack<int64_t>(relations))}, alphabet);
}

Operand rank_by_alphabet(Translator& translator, Operand text, Oid collation) {
    return translator.builder().apply(op<alphabetical_ranks>, {text}, add_alphabet(translator, collation));
}

std::optional<OrderTerm> outline_of(const Term* value, Oid type, Oid order, Oid collation) {
    const std::optional<Comparison> comparison = find_comparison(order);
    if (!comparison || !comparison->ordering->order->is_collated || !OidIsValid(collation)) return std::nullopt;
    const std::span<const uint8_t> alphabet = alphabet_of(collation);
    if (alphabet.empty()) return std::nullopt;
    OrderTerm key = OrderTerm::of(value, type, order, false);
    const Term* mapped = make<Term>(Term{Term::Operation{op<map_case>, InvalidOid, 0, alphabet},
                                         {key.key.term},
                                         {Bounds::all(), {0, key.key.term->shape.high.most}, Shape::kAnyTag},
                                         true});
    key.key.term = if_else(is_undecided_term(mapped), null_term(), mapped);
    key.is_value = false;
    return key;
}

}  // namespace pg_gpu
