#include "src/compiler/clause_compiler.h"

#include "src/compiler/range_tests.h"

extern "C" {
#include "optimizer/optimizer.h"
}

namespace pg_gpu {

template <class Emit>
const char* ClauseCompiler::compile(bool promotable, Emit emit) {
    // The device runs first, and would take rows away from a function that may count its calls.
    if (after_volatile_clause_) return "it follows a volatile clause, which must see every row";
    if (!promotable && after_host_clause_) return "it is not leakproof, and must follow a security clause on the host";

    const ProgramBuilder::Checkpoint checkpoint = builder_.checkpoint();
    const uint32_t column_count = columns_.size();
    // Otherwise the count of rechecked rows would tell how this clause treats rows that may be hidden.
    if (!promotable) builder_.retire_undecided();
    emit();
    const char* refusal = builder_.refusal();
    if (refusal != nullptr) {
        builder_.roll_back(checkpoint);
        columns_.truncate(column_count);
    }
    return refusal;
}

const char* ClauseCompiler::add(const Node* clause, bool promotable) {
    return compile(promotable, [&] {
        if (const std::optional<RangeTest> test = promotable ? as_range_test(translator_, clause) : std::nullopt) {
            builder_.add_test(*test);
        } else {
            builder_.filter(translator_.translate(clause));
        }
    });
}

const char* ClauseCompiler::add(const Memo& memo) {
    return compile(true, [&] { builder_.filter(memo.translate(translator_)); });
}

void ClauseCompiler::skip(const Node* clause) {
    after_host_clause_ = true;
    after_volatile_clause_ = after_volatile_clause_ || contain_volatile_functions(as<Node>(clause));
}

}  // namespace pg_gpu
