#include "src/compiler/regexes.h"

#include "src/compiler/regex_automaton.h"

namespace pg_gpu {
namespace {

// The planner and the executor each need the automaton, once for every partition, so a scan's worth is kept.
const RegexAutomaton& remembered_automaton(const char* pattern, const char* options, Oid collation, Encoding encoding) {
    struct Entry {
        MemoryContext memory;
        const char* pattern;
        const char* options;
        Oid collation;
        const RegexAutomaton* automaton;
    };
    static std::array<Entry, limits::kRegexes.most> entries{};
    static size_t oldest = 0;
    for (const Entry& entry : entries) {
        const bool is_same = entry.automaton != nullptr && entry.collation == collation &&
                             strcmp(entry.pattern, pattern) == 0 && strcmp(entry.options, options) == 0;
        if (is_same) return *entry.automaton;
    }

    const RegexAutomaton made = regex_automaton(pattern, options, collation, encoding);
    Entry& entry = entries[oldest++ % entries.size()];
    entry.automaton = nullptr;
    if (entry.memory == nullptr)
        entry.memory = AllocSetContextCreate(TopMemoryContext, "pg_gpu regex", ALLOCSET_SMALL_SIZES);
    MemoryContextReset(entry.memory);
    const InContext in(entry.memory);
    entry = {entry.memory, pstrdup(pattern), pstrdup(options), collation,
             make<RegexAutomaton>(RegexAutomaton{{made.table.begin(), made.table.end()}, made.refusal})};
    return *entry.automaton;
}

Operand match(Translator& translator, const Call& call, const char* options) {
    ProgramBuilder& builder = translator.builder();
    translator.count_regex();
    translator.require_bytewise_equality(call.collation);
    const Encoding encoding = translator.require_simple_encoding();
    const Operand text = translator.translate(call.arguments[0]);
    const std::optional<Datum> pattern = translator.require_constant(call.arguments[1], "the regular expression");
    if (call.arguments.size() == 3) {
        const std::optional<Datum> given =
            translator.require_constant(call.arguments[2], "the regular expression's flags");
        if (!given)
            return translator.without_constant(call.arguments[2], {text, translator.translate(call.arguments[1])});
        options = c_string_of(*given);
    }
    if (!pattern) return translator.without_constant(call.arguments[1], {text});
    if (!builder.check(limits::kRegexBytes, std::max<size_t>(varlena_contents(*pattern).size, strlen(options))))
        return builder.refuse(nullptr);
    const RegexAutomaton& automaton = remembered_automaton(c_string_of(*pattern), options, call.collation, encoding);
    if (automaton.table.empty()) return builder.refuse(automaton.refusal);
    return builder.apply(op<run_automaton>, {text}, builder.add_table(automaton.table));
}

}  // namespace

Operand translate_regex(Translator& translator, const Call& call) { return match(translator, call, ""); }

Operand translate_caseless_regex(Translator& translator, const Call& call) { return match(translator, call, "i"); }

}  // namespace pg_gpu
