#include "src/compiler/clause_compiler.h"

#include "src/compiler/kinds/text_search/search.h"
#include "src/compiler/range_tests.h"

namespace pg_gpu {

const char* ClauseCompiler::why_not_next(bool promotable) const {
    // The device runs first, and would take rows away from a function that may count its calls.
    if (after_volatile_clause_) return "it follows a volatile clause, which must see every row";
    if (!promotable && after_host_clause_) return "it is not leakproof, and must follow a security clause on the host";
    return nullptr;
}

const char* ClauseCompiler::add(const Node* clause, bool promotable) {
    return add_test(promotable, [&](Translator& translator) {
        if (const std::optional<RangeTest> test = promotable ? as_range_test(translator, clause) : std::nullopt) {
            builder_.add_test(*test);
        } else {
            for (const Node* implied : searches_implied_by(translator, clause))
                builder_.filter(translator.translate(implied));
            builder_.filter(translator.translate(clause));
        }
    });
}

const char* ClauseCompiler::add(const Memo& memo) {
    return add_test(true, [&](Translator& translator) { builder_.filter(memo.translate(translator)); });
}

void ClauseCompiler::skip(bool is_volatile) {
    after_host_clause_ = true;
    after_volatile_clause_ = after_volatile_clause_ || is_volatile;
}

}  // namespace pg_gpu
