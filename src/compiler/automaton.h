// Makes the device's deterministic automaton from a nondeterministic one, within fixed limits.
#pragma once

#include "src/compiler/program_builder.h"

namespace pg_gpu {

// Sorts characters into the classes that a pattern tells apart.
struct Alphabet {
    static constexpr uint32_t kMaxClasses = 256;
    static constexpr uint32_t kUnsure = 1;  // a class: meeting such a character leaves the row undecided
    static constexpr uint32_t kFirstClass = 2;

    Encoding encoding;
    uint32_t class_count = kFirstClass;
    Vector<Automaton::Range> ranges{};  // in order; the first starts at 0

    // Puts the codes from `first` on in a class. It must not be below any given before.
    void extend(uint32_t first, uint32_t character_class) {
        if (!ranges.empty() && ranges.back().first == first) ranges.pop_back();
        if (ranges.empty() || ranges.back().character_class != character_class)
            ranges.push_back({first, character_class});
    }
};

struct Nfa {
    static constexpr uint32_t kMaxStates = limits::kAutomatonStates.most;
    static constexpr int32_t kAnyCharacter = -1;

    struct Arc {
        uint32_t from;
        int32_t on;  // a class, which may be Automaton::kEndOfText, or kAnyCharacter
        uint32_t to;
    };

    enum Purpose : uint8_t {
        kSearch,  // reaching `accept` is a match, whatever follows
        kLocate,  // each transition that reaches it has Automaton::kHasMatched
    };

    Purpose purpose = kSearch;
    uint32_t state_count = 0;
    Vector<uint32_t> starts{};
    uint32_t accept = 0;
    Vector<Arc> arcs{};
};

// Returns an Automaton's bytes, or none if it would be too large.
Vector<uint8_t> build_automaton(const Nfa& nfa, const Alphabet& alphabet);

}  // namespace pg_gpu
