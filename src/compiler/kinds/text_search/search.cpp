#include "src/compiler/kinds/text_search/search.h"

extern "C" {
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {

Operand translate_text_search(Translator& translator, const Call& call) {
    const size_t first = getBaseType(call.arguments[0].type) == TSVECTOROID ? 0 : 1;
    const Operand document = translator.translate(call.arguments[first]);
    const Operand query = translator.translate(call.arguments[1 - first]);
    if (query.is_constant() && query.constant.is_bytes)
        translator.builder().check(limits::kSearchItems, SearchItems(unpack<Bytes>(query.constant.value)).count());
    return translator.apply(op<matches_search>, {document, query});
}

}  // namespace pg_gpu
