#include "src/compiler/patterns.h"

#include "src/compiler/automaton.h"
#include "src/compiler/case_maps.h"

extern "C" {
#include "utils/formatting.h"
}

namespace pg_gpu {
namespace {

constexpr uint32_t kMaxAutomatonPattern = 1000;  // bytes

// Gives each of the pattern's characters a class of its own, and all others one more.
class LikeAlphabet {
public:
    explicit LikeAlphabet(Encoding encoding) : encoding_(encoding) {}

    int32_t add(uint32_t code) {
        if (class_of(code) == kOther) codes_.push_back(code);
        return static_cast<int32_t>(class_of(code));
    }

    // With a case map, each character is in the class of what it becomes.
    [[nodiscard]] Alphabet finish(const CaseMap* lower) const {
        Vector<uint32_t> starts{0};
        for (const uint32_t code : codes_) starts.insert(starts.end(), {code, code + 1});
        for (uint32_t i = 0; lower != nullptr && i < 256 + lower->entry_count; ++i) {
            starts.push_back(i < 256 ? i : lower->entries()[i - 256].first);
        }
        std::sort(starts.begin(), starts.end());
        Alphabet alphabet{encoding_, static_cast<uint32_t>(kOther + 1 + codes_.size())};
        for (const uint32_t code : starts) {
            const uint32_t mapping = lower != nullptr ? (*lower)[code] : CaseMap::kSame;
            alphabet.extend(code, mapping == CaseMap::kSame ? class_of(code) : class_of_mapping(mapping));
        }
        return alphabet;
    }

private:
    static constexpr uint32_t kOther = Alphabet::kFirstClass;

    [[nodiscard]] uint32_t class_of(uint32_t code) const {
        const auto found = std::find(codes_.begin(), codes_.end(), code);
        return found == codes_.end() ? kOther : static_cast<uint32_t>(kOther + 1 + (found - codes_.begin()));
    }

    [[nodiscard]] uint32_t class_of_mapping(uint32_t mapping) const {
        const Bytes bytes{at_offset<uint8_t>(&mapping, 0),
                          static_cast<uint32_t>(divide_up(bit_length(uint64_t{mapping}), 8))};
        uint32_t end = 0;
        const uint32_t code = take_character(bytes, end, {encoding_});
        return mapping == CaseMap::kUnsure || end != bytes.size ? Alphabet::kUnsure : class_of(code);
    }

    Encoding encoding_;
    Vector<uint32_t> codes_;
};

// Empty if the pattern is not one for an automaton.
Vector<uint8_t> like_automaton(Bytes pattern, Encoding encoding, const CaseMap* lower) {
    if (pattern.size > kMaxAutomatonPattern || ends_in_lone_escape(pattern)) return {};
    LikeAlphabet alphabet(encoding);
    Nfa nfa;
    uint32_t state = 0;
    bool ends_open = false;
    for (uint32_t position = 0; position < pattern.size;) {
        const uint32_t symbol = take_character(pattern, position, {encoding});
        ends_open = symbol == '%';
        if (ends_open) {
            nfa.arcs.push_back({state, Nfa::kAnyCharacter, state});
            continue;
        }
        const int32_t on = symbol == '_'
                               ? Nfa::kAnyCharacter
                               : alphabet.add(symbol == '\\' ? take_character(pattern, position, {encoding}) : symbol);
        nfa.arcs.push_back({state, on, state + 1});
        ++state;
    }
    nfa.starts.push_back(0);
    nfa.accept = ends_open ? state : state + 1;
    nfa.arcs.push_back({state, Automaton::kEndOfText, nfa.accept});
    nfa.state_count = nfa.accept + 1;
    return build_automaton(nfa, alphabet.finish(lower));
}

bool is_known_text(const Translator& translator, const Operand& operand) {
    return operand.is_constant() && operand.constant.is_bytes && !translator.is_planning() &&
           translator.builder().refusal() == nullptr;
}

Operand match(Translator& translator, Operand text, Operand pattern) {
    ProgramBuilder& builder = translator.builder();
    const Encoding encoding = translator.require_simple_encoding();
    if (is_known_text(translator, pattern)) {
        const Vector<uint8_t> automaton = like_automaton(unpack<Bytes>(pattern.constant.value), encoding, nullptr);
        if (!automaton.empty()) return builder.apply(op<run_automaton>, {text}, builder.add_table(automaton));
    }
    return builder.apply(op<like>, {text, pattern}, encoding);
}

}  // namespace

Operand translate_like(Translator& translator, const Call& call) {
    translator.require_bytewise_equality(call.collation);
    const Operand text = translator.translate(call.arguments[0]);
    return match(translator, text, translator.translate(call.arguments[1]));
}

// ILIKE is LIKE on the lower case of both sides.
Operand translate_ilike(Translator& translator, const Call& call) {
    ProgramBuilder& builder = translator.builder();
    translator.require_bytewise_equality(call.collation);
    const Encoding encoding = translator.require_simple_encoding();
    const Operand text = translator.translate(call.arguments[0]);
    Operand pattern = translator.translate(call.arguments[1]);
    if (builder.refusal() != nullptr) return builder.refuse(nullptr);
    // There PostgreSQL may fold ASCII by itself, which differs from lower() for a dotless i.
    if (encoding == kSingleByte && strcmp(str_tolower("I", 1, call.collation), "i") != 0) {
        return builder.refuse("its collation has two kinds of i, and the encoding is not UTF-8");
    }
    if (is_known_text(translator, pattern)) {
        const Bytes given = unpack<Bytes>(pattern.constant.value);
        const char* lowered = str_tolower(reinterpret_cast<const char*>(given.data), given.size, call.collation);
        const Bytes bytes{reinterpret_cast<const uint8_t*>(lowered), static_cast<uint32_t>(strlen(lowered))};
        const CaseMapping& lower = case_mapping(call.collation, encoding, false);
        // An automaton may answer before it has seen the next character.
        const Vector<uint8_t> automaton =
            lower.looks_ahead ? Vector<uint8_t>() : like_automaton(bytes, encoding, &lower.map());
        if (!automaton.empty()) return builder.apply(op<run_automaton>, {text}, builder.add_table(automaton));
        pattern = Operand::of(pack(bytes), true);
    } else {
        pattern = map_to_case(translator, pattern, call.collation, false);
    }
    return match(translator, map_to_case(translator, text, call.collation, false), pattern);
}

}  // namespace pg_gpu
