#include "src/compiler/kinds/text_search/search.h"

#include "src/node_walk.h"

extern "C" {
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "tsearch/ts_type.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

constexpr size_t kMostImpliedSearches = 3;

// Empty unless the item is a word, and no prefix.
Bytes whole_word(const SearchItems& items, uint32_t index) {
    const bool is_word = items.is_sound() && items.item(index).kind == SearchItems::kWord;
    return is_word && !items.word(index).is_prefix ? items.word(index).text : Bytes{};
}

// Those that have only ANDs and phrases above them. An operator comes before its operands.
Vector<Bytes> required_words(const SearchItems& items) {
    Vector<Bytes> words;
    Vector<uint32_t> required{0};
    for (uint32_t index = 0; index < items.count() && words.size() < kMostImpliedSearches; ++index) {
        if (std::ranges::count(required, index) == 0) continue;
        const SearchItems::Item item = items.item(index);
        if (item.kind == SearchItems::kAnd || item.kind == SearchItems::kPhrase)
            required.insert(required.end(), {index + 1, item.left});
        if (const Bytes word = whole_word(items, index); word.size > 0) words.push_back(word);
    }
    return words;
}

Const* query_of(Bytes word) {
    const size_t bytes = COMPUTESIZE(1, word.size + 1);
    auto* query = static_cast<TSQuery>(palloc0(bytes));
    SET_VARSIZE(query, bytes);
    query->size = 1;
    GETQUERY(query)->type = QI_VAL;
    GETQUERY(query)->qoperand.length = word.size;
    memcpy(GETOPERAND(query), word.data, word.size);
    return makeConst(TSQUERYOID, -1, InvalidOid, -1, PointerGetDatum(query), false, false);
}

}  // namespace

Operand translate_text_search(Translator& translator, const Call& call) {
    const size_t first = getBaseType(call.arguments[0].type) == TSVECTOROID ? 0 : 1;
    const Operand document = translator.translate(call.arguments[first]);
    const Operand query = translator.translate(call.arguments[1 - first]);
    if (query.is_constant() && query.constant.is_bytes) {
        const SearchItems items(unpack<Bytes>(query.constant.value));
        translator.builder().check(limits::kSearchItems, items.count());
        if (const Bytes word = whole_word(items, 0); word.size > 0 && items.word(0).weights == 0xF)
            return translator.apply(op<has_lexeme>, {document, Operand::of(pack(word), true)});
    }
    return translator.apply(op<matches_search>, {document, query});
}

Vector<const Node*> searches_implied_by(const Translator& translator, const Node* clause) {
    const Oid function = IsA(clause, OpExpr) ? as<OpExpr>(clause)->opfuncid : InvalidOid;
    if (function != F_TS_MATCH_VQ && function != F_TS_MATCH_QV) return {};
    const int place = function == F_TS_MATCH_VQ ? 1 : 0;  // of the query
    const std::span<Node*> arguments = each(as<OpExpr>(clause)->args);
    const ScanConstant* constant = translator.constant_of(arguments[place]);
    if (!IsA(arguments[1 - place], Var) || constant == nullptr || !constant->is_known || constant->value.isnull)
        return {};
    const SearchItems items(unpack<Bytes>(operand_value(constant->value.value, TypeLayout::of(TSQUERYOID))));
    if (!items.is_sound() || items.count() < 2 || !limits::kSearchItems.allows(items.count())) return {};
    Vector<const Node*> implied;
    for (const Bytes word : required_words(items)) {
        auto* search = make<OpExpr>(*as<OpExpr>(clause));
        search->args = list_copy(search->args);
        each(search->args)[place] = as<Node>(query_of(word));
        implied.push_back(as<Node>(search));
    }
    return implied;
}

}  // namespace pg_gpu
