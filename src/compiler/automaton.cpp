// The subset construction. Each deterministic state is a set of the other automaton's states, held as a bitmap.
#include "src/compiler/automaton.h"

#include "src/queue/request.h"

namespace pg_gpu {
namespace {

constexpr size_t kMaxDfaStates = limits::kAutomatonStates.most;

class Subsets {
public:
    Subsets(const Nfa& nfa, uint32_t classes)
        : nfa_(nfa), classes_(classes), words_(divide_up(nfa.state_count, 64U)), arcs_(nfa.arcs) {
        std::sort(arcs_.begin(), arcs_.end(), [](const Nfa::Arc& a, const Nfa::Arc& b) { return a.from < b.from; });
        sets_.resize(Automaton::kVerdicts * words_);
        for (uint32_t verdict = 0; verdict < Automaton::kVerdicts; ++verdict) {
            transitions_.insert(transitions_.end(), classes_, static_cast<uint16_t>(verdict * classes_));
        }
    }

    // Returns the start state, or nothing if there would be too many.
    std::optional<uint16_t> build() {
        Vector<uint64_t> next(classes_ * words_);
        for (const uint32_t state : nfa_.starts) add(next.data(), state);
        const uint16_t start = state_of(next.data());
        for (size_t state = Automaton::kVerdicts; state < state_count() && !overflowed_; ++state) {
            CHECK_FOR_INTERRUPTS();
            std::fill(next.begin(), next.end(), 0);
            follow_arcs(state, next.data());
            for (size_t on = 0; on < classes_; ++on) transitions_.push_back(transition_to(&next[on * words_], on));
        }
        if (overflowed_) return std::nullopt;
        return start;
    }

    [[nodiscard]] const Vector<uint16_t>& transitions() const { return transitions_; }

private:
    static void add(uint64_t* set, uint32_t state) { set[state / 64] |= uint64_t{1} << (state % 64); }
    static bool has(const uint64_t* set, uint32_t state) { return ((set[state / 64] >> (state % 64)) & 1) != 0; }
    [[nodiscard]] size_t state_count() const { return sets_.size() / words_; }

    // Fills one set for each class.
    void follow_arcs(size_t state, uint64_t* next) const {
        for (size_t word = 0; word < words_; ++word) {
            for (uint64_t rest = sets_[state * words_ + word]; rest != 0; rest &= rest - 1) {
                const size_t from = word * 64 + std::countr_zero(rest);
                auto arc =
                    std::partition_point(arcs_.begin(), arcs_.end(), [&](auto other) { return other.from < from; });
                for (; arc != arcs_.end() && arc->from == from; ++arc) {
                    const bool on_any = arc->on == Nfa::kAnyCharacter;
                    const size_t end = on_any ? classes_ : arc->on + 1;
                    for (size_t on = on_any ? Alphabet::kFirstClass : arc->on; on < end; ++on)
                        add(next + on * words_, arc->to);
                }
            }
        }
    }

    uint16_t transition_to(uint64_t* set, size_t on) {
        if (on == Alphabet::kUnsure) return Automaton::kUnsure * classes_;
        const bool accepts = has(set, nfa_.accept);
        if (nfa_.purpose == Nfa::kSearch)
            return on != Automaton::kEndOfText || accepts ? state_of(set) : uint16_t{Automaton::kReject};
        set[nfa_.accept / 64] &= ~(uint64_t{1} << (nfa_.accept % 64));
        return state_of(set) | (accepts ? Automaton::kHasMatched : 0);
    }

    uint16_t state_of(const uint64_t* set) {
        if (has(set, nfa_.accept)) return Automaton::kAccept * classes_;
        if (std::all_of(set, set + words_, [](uint64_t word) { return word == 0; })) return Automaton::kReject;
        uint64_t hash = 0;
        for (size_t i = 0; i < words_; ++i) hash = mix_hash(hash, set[i]);
        size_t slot = finish_hash(hash) % index_.size();
        for (; index_[slot] != 0; slot = (slot + 1) % index_.size()) {
            if (std::equal(set, set + words_, &sets_[index_[slot] * words_])) return index_[slot] * classes_;
        }
        // A state is the index of a transition, in 16 bits or in those below the mark of a match.
        const size_t most_transitions = nfa_.purpose == Nfa::kSearch ? size_t{1} << 16 : Automaton::kHasMatched;
        overflowed_ =
            overflowed_ || state_count() == kMaxDfaStates || (state_count() + 1) * classes_ > most_transitions;
        if (overflowed_) return Automaton::kReject;
        index_[slot] = static_cast<uint16_t>(state_count());
        sets_.insert(sets_.end(), set, set + words_);
        return index_[slot] * classes_;
    }

    const Nfa& nfa_;
    uint32_t classes_;
    size_t words_;
    Vector<Nfa::Arc> arcs_;
    Vector<uint64_t> sets_;
    std::array<uint16_t, 2 * kMaxDfaStates> index_{};  // a hash table of the sets
    Vector<uint16_t> transitions_;
    bool overflowed_ = false;
};

}  // namespace

Vector<uint8_t> build_automaton(const Nfa& nfa, const Alphabet& alphabet) {
    if (nfa.state_count > Nfa::kMaxStates || alphabet.class_count > Alphabet::kMaxClasses) return {};
    Subsets subsets(nfa, alphabet.class_count);
    const std::optional<uint16_t> start = subsets.build();
    if (!start) return {};

    Automaton automaton{alphabet.class_count, 0, *start, alphabet.encoding, {}};
    auto range = alphabet.ranges.begin();
    for (uint32_t code = 0; code <= 256; ++code) {
        while (range + 1 != alphabet.ranges.end() && range[1].first <= code) ++range;
        if (code < 256) automaton.class_of[code] = static_cast<uint8_t>(range->character_class);
    }
    automaton.range_count = static_cast<uint32_t>(alphabet.ranges.end() - range);

    BlockLayout layout;
    layout.add<Automaton>(1);
    const auto ranges = layout.add<Automaton::Range>(automaton.range_count, 1);
    const auto transitions = layout.add<uint16_t>(subsets.transitions().size(), 1);
    Vector<uint8_t> bytes(layout.size());
    void* table = new (bytes.data()) Automaton(automaton);
    std::copy(range, alphabet.ranges.end(), ranges.in(table));
    std::copy(subsets.transitions().begin(), subsets.transitions().end(), transitions.in(table));
    return bytes;
}

}  // namespace pg_gpu
