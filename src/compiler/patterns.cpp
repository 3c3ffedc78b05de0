#include "src/compiler/patterns.h"

#include "src/compiler/automaton.h"

namespace pg_gpu {
namespace {

constexpr uint32_t kMaxAutomatonPattern = 1000;  // bytes

// Gives each of the pattern's characters a class of its own, and all others one more.
class LikeAlphabet {
public:
    static constexpr uint32_t kOther = Alphabet::kFirstClass;

    int32_t class_of(uint32_t code) {
        auto found = std::find(codes_.begin(), codes_.end(), code);
        if (found == codes_.end()) found = codes_.insert(found, code);
        return static_cast<int32_t>(kOther + 1 + (found - codes_.begin()));
    }

    Alphabet finish(Encoding encoding) {
        Alphabet alphabet{encoding, static_cast<uint32_t>(kOther + 1 + codes_.size())};
        Vector<uint32_t> sorted = codes_;
        std::sort(sorted.begin(), sorted.end());
        alphabet.ranges.push_back({0, kOther});
        for (const uint32_t code : sorted) {
            if (alphabet.ranges.back().first == code) alphabet.ranges.pop_back();
            alphabet.ranges.push_back({code, static_cast<uint32_t>(class_of(code))});
            alphabet.ranges.push_back({code + 1, kOther});
        }
        return alphabet;
    }

private:
    Vector<uint32_t> codes_;
};

std::optional<int64_t> add_like_automaton(ProgramBuilder& builder, Bytes pattern, Encoding encoding) {
    if (pattern.size > kMaxAutomatonPattern || ends_in_lone_escape(pattern)) return std::nullopt;
    LikeAlphabet alphabet;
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
        const int32_t on = symbol == '_'    ? Nfa::kAnyCharacter
                           : symbol == '\\' ? alphabet.class_of(take_character(pattern, position, {encoding}))
                                            : alphabet.class_of(symbol);
        nfa.arcs.push_back({state, on, state + 1});
        ++state;
    }
    nfa.starts.push_back(0);
    nfa.accept = ends_open ? state : state + 1;
    nfa.arcs.push_back({state, Automaton::kEndOfText, nfa.accept});
    nfa.state_count = nfa.accept + 1;
    return add_automaton(builder, nfa, alphabet.finish(encoding));
}

}  // namespace

Operand translate_like(Translator& translator, const Call& call) {
    ProgramBuilder& builder = translator.builder();
    translator.require_bytewise_equality(call.collation);
    const Encoding encoding = translator.require_simple_encoding();
    const Operand text = translator.translate(call.arguments[0]);
    const Operand pattern = translator.translate(call.arguments[1]);
    if (pattern.is_constant() && pattern.constant.is_bytes && !translator.is_planning()) {
        if (const auto automaton = add_like_automaton(builder, unpack<Bytes>(pattern.constant.value), encoding)) {
            return builder.apply(op<run_automaton>, {text}, *automaton);
        }
    }
    return builder.apply(op<like>, {text, pattern}, encoding);
}

}  // namespace pg_gpu
