#include "src/compiler/regexes.h"

#include "src/compiler/regex_rewriting.h"

namespace pg_gpu {
namespace {

// All that a table is made from.
struct RegexCall {
    enum Use : uint8_t { kTest, kReplace, kGroup, kMatch };

    Use use;
    Oid collation;
    std::string_view options;
    std::string_view pattern{};
    std::string_view replacement{};

    bool operator==(const RegexCall& other) const = default;
};

RegexTable table_of(const RegexCall& call, Encoding encoding) {
    const bool is_global = call.use == RegexCall::kReplace && call.options.find('g') != std::string_view::npos;
    Vector<char> options(call.options.begin(), call.options.end());
    if (is_global) std::erase(options, 'g');
    const bool needs_groups =
        call.use == RegexCall::kGroup || call.replacement.find_first_of("123456789") != std::string_view::npos;
    const ParsedRegex regex = ParsedRegex::of(call.pattern, {options.data(), options.size()}, call.collation, encoding,
                                              call.use == RegexCall::kTest ? ParsedRegex::kSearch
                                              : needs_groups               ? ParsedRegex::kGroups
                                                                           : ParsedRegex::kWholeMatch);
    if (regex.refusal != nullptr) return {{}, regex.refusal};
    if (call.use == RegexCall::kTest)
        return {build_automaton(regex.search, regex.alphabet), limits::kAutomatonStates.refusal};
    if (call.use == RegexCall::kReplace) return rewriting_table(regex, call.replacement, is_global);
    return rewriting_table(regex, needs_groups && regex.group_count > 0 ? "\\1" : "\\&", false);
}

// The planner and the executor each need the table, once for every partition, so a scan's worth is kept.
const RegexTable& remembered_table(const RegexCall& call, Encoding encoding) {
    struct Entry {
        MemoryContext memory;
        RegexCall call;
        const RegexTable* table;
    };
    static std::array<Entry, limits::kRegexes.most> entries{};
    static size_t oldest = 0;
    for (const Entry& entry : entries) {
        if (entry.table != nullptr && entry.call == call) return *entry.table;
    }

    const RegexTable made = table_of(call, encoding);
    Entry& entry = entries[oldest++ % entries.size()];
    entry.table = nullptr;
    if (entry.memory == nullptr)
        entry.memory = AllocSetContextCreate(TopMemoryContext, "pg_gpu regex", ALLOCSET_SMALL_SIZES);
    MemoryContextReset(entry.memory);
    const InContext in(entry.memory);
    entry.call = call;
    for (std::string_view* text : {&entry.call.options, &entry.call.pattern, &entry.call.replacement})
        *text = text->empty() ? "" : pnstrdup(text->data(), text->size());
    entry.table = make<RegexTable>(RegexTable{{made.bytes.begin(), made.bytes.end()}, made.refusal});
    return *entry.table;
}

Operand apply(Translator& translator, const Call& call, RegexCall::Use use, std::string_view options = "") {
    ProgramBuilder& builder = translator.builder();
    translator.count_regex();
    translator.require_bytewise_equality(call.collation);
    const Encoding encoding = translator.require_simple_encoding();
    Operand text = translator.translate(call.arguments[0]);
    RegexCall regex{use, call.collation, options};
    Vector<std::pair<std::string_view*, const char*>> constants{{&regex.pattern, "the regular expression"}};
    if (use == RegexCall::kReplace) constants.emplace_back(&regex.replacement, "the replacement");
    constants.emplace_back(&regex.options, "the regular expression's flags");
    bool is_known = true;
    for (size_t i = 1; i < call.arguments.size(); ++i) {
        const auto [place, what] = constants[i - 1];
        const std::optional<Datum> given = translator.require_constant(call.arguments[i], what);
        if (!given) text = translator.without_constant(call.arguments[i], {text});
        if (given && builder.check(limits::kRegexBytes, varlena_contents(*given).size)) *place = c_string_of(*given);
        is_known = is_known && given;
    }
    if (!is_known || builder.refusal() != nullptr) return text;
    const RegexTable& table = remembered_table(regex, encoding);
    if (table.bytes.empty()) return builder.refuse(table.refusal);
    return builder.apply(use == RegexCall::kTest      ? op<run_automaton>
                         : use == RegexCall::kReplace ? op<rewrite_matches>
                                                      : op<extract_match>,
                         {text}, builder.add_table(table.bytes));
}

}  // namespace

Operand translate_regex(Translator& translator, const Call& call) { return apply(translator, call, RegexCall::kTest); }

Operand translate_caseless_regex(Translator& translator, const Call& call) {
    return apply(translator, call, RegexCall::kTest, "i");
}

Operand translate_regex_replace(Translator& translator, const Call& call) {
    return apply(translator, call, RegexCall::kReplace);
}

Operand translate_regex_group(Translator& translator, const Call& call) {
    return apply(translator, call, RegexCall::kGroup);
}

Operand translate_regex_match(Translator& translator, const Call& call) {
    return apply(translator, call, RegexCall::kMatch);
}

}  // namespace pg_gpu
