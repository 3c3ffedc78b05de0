#include "src/compiler/regex_automaton.h"

extern "C" {
#include "mb/pg_wchar.h"
#include "regex/regexport.h"
// The exported functions cannot list a class such as \w, nor tell the two kinds of beginning and end apart.
#include "regex/regguts.h"
}

namespace pg_gpu {
namespace {

std::optional<int> flags_of(std::string_view options) {
    int flags = REG_ADVANCED | REG_NOSUB;
    for (const char option : options) {
        switch (option) {
        case 'i': flags |= REG_ICASE; break;
        case 'c': flags &= ~REG_ICASE; break;
        case 'm':
        case 'n': flags |= REG_NEWLINE; break;
        case 's': flags &= ~REG_NEWLINE; break;
        case 'x': flags |= REG_EXPANDED; break;
        case 't': flags &= ~REG_EXPANDED; break;
        default: return std::nullopt;
        }
    }
    return flags;
}

// PostgreSQL's "colours" are classes of characters already.
Alphabet alphabet_of(colormap& colours, Encoding encoding) {
    constexpr uint32_t kEndOfBasicPlane = 0x10000;
    constexpr uint32_t kFirstEmoji = 0x1F000;
    constexpr uint32_t kEndOfEmoji = 0x1FB00;
    Alphabet alphabet{encoding, static_cast<uint32_t>(Alphabet::kFirstClass + colours.max + 1)};
    const auto look_up = [&](uint32_t first, uint32_t end) {
        for (chr code = first; code < end; ++code)
            alphabet.extend(code, Alphabet::kFirstClass + GETCOLOR(&colours, code));
    };
    look_up(0, encoding == kUtf8 ? MAX_SIMPLE_CHR + 2 : 256);
    if (encoding != kUtf8) return alphabet;
    if (colours.hiarraycols == 1) {
        // No named class: colours change only where one of the pattern's ranges starts or ends.
        for (const colormaprange& range : std::span(colours.cmranges, colours.numcmranges)) {
            look_up(range.cmin, range.cmin + 1);
            look_up(range.cmax + 1, range.cmax + 2);
        }
        return alphabet;
    }
    look_up(MAX_SIMPLE_CHR + 2, kEndOfBasicPlane);
    alphabet.extend(kEndOfBasicPlane, Alphabet::kUnsure);
    look_up(kFirstEmoji, kEndOfEmoji);
    alphabet.extend(kEndOfEmoji, Alphabet::kUnsure);
    return alphabet;
}

// The search automaton takes a mark for the beginning, the text, and a mark for the end, and accepts one step after
// a match.
Nfa nfa_of(const regex_t& regex, const cnfa& search) {
    Nfa nfa;
    nfa.state_count = pg_reg_getnumstates(&regex);
    nfa.accept = pg_reg_getfinalstate(&regex);
    Vector<regex_arc_t> arcs;
    for (int state = 0; state < static_cast<int>(nfa.state_count); ++state) {
        arcs.resize(pg_reg_getnumoutarcs(&regex, state));
        pg_reg_getoutarcs(&regex, state, arcs.data(), static_cast<int>(arcs.size()));
        for (const regex_arc_t& arc : arcs) {
            const auto add = [&](int32_t on) {
                nfa.arcs.push_back({static_cast<uint32_t>(state), on, static_cast<uint32_t>(arc.to)});
            };
            if (arc.co == search.bos[1]) {
                if (state == pg_reg_getinitialstate(&regex)) nfa.starts.push_back(arc.to);
            } else if (arc.co == search.eos[1]) {
                add(Automaton::kEndOfText);
            } else {
                add(arc.co == RAINBOW ? Nfa::kAnyCharacter : static_cast<int32_t>(Alphabet::kFirstClass) + arc.co);
            }
        }
    }
    return nfa;
}

}  // namespace

RegexAutomaton regex_automaton(std::string_view pattern, std::string_view options, Oid collation, Encoding encoding) {
    const std::optional<int> flags = flags_of(options);
    if (!flags) return {{}, "its regular expression has a flag that is not supported on the device"};
    Vector<pg_wchar> wide(pattern.size() + 1);
    const int length = pg_mb2wchar_with_len(pattern.data(), wide.data(), static_cast<int>(pattern.size()));
    regex_t regex;
    if (pg_regcomp(&regex, wide.data(), length, *flags, collation) != REG_OKAY) {
        return {{}, "its regular expression is not valid"};
    }
    guts& compiled = *as<guts>(regex.re_guts);
    const bool is_regular = (regex.re_info & (REG_UBACKREF | REG_ULOOKAROUND)) == 0;
    const bool is_small = compiled.search.nstates <= static_cast<int>(Nfa::kMaxStates);
    const Nfa nfa = is_regular && is_small ? nfa_of(regex, compiled.search) : Nfa();
    const Alphabet alphabet = is_regular && is_small ? alphabet_of(compiled.cmap, encoding) : Alphabet{encoding};
    pg_regfree(&regex);
    if (!is_regular) return {{}, "its regular expression has a back-reference or a look-around"};
    return {is_small ? build_automaton(nfa, alphabet) : Vector<uint8_t>(), limits::kAutomatonStates.refusal};
}

}  // namespace pg_gpu
