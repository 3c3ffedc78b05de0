// Finding where a regular expression matches, and making a string of what it has captured.
//
// A match starts as early as it can, and is the longest there unless the expression is lazy. A captured group is then
// found by *cuts*, each of which narrows the match to one part of the expression.
#pragma once

#include "kernels/values/pattern.h"
#include "kernels/values/scratch.h"

namespace pg_gpu {

// Followed by all that its offsets point to.
struct Rewriting {
    struct Cut {
        enum Kind : uint8_t {
            kBefore,    // keeps what `first` matches, with `second` matching the rest
            kAfter,     // keeps that rest
            kIf,        // the group is unset unless `first` matches all
            kUnless,    // or if it does
            kNonEmpty,  // or if nothing is left
        };

        Kind kind;
        bool is_lazy;  // so `first` takes as little as it can
        uint32_t first;
        uint32_t second;
    };

    // Of the replacement: bytes of its own, or the cuts that lead to a group.
    struct Piece {
        bool is_literal;
        uint32_t offset;
        uint32_t count;
    };

    uint32_t search;  // the automaton that says whether there is any match
    uint32_t whole;
    uint32_t pieces;
    uint32_t piece_count;
    bool is_lazy;
    bool is_global;
};

class Matcher {
public:
    static constexpr uint32_t kNowhere = UINT32_MAX;

    struct Span {
        uint32_t begin;
        uint32_t end;  // or kNowhere
    };

    PORTABLE Matcher(const Rewriting* rewriting, Bytes text) : rewriting_(rewriting), text_(text) {}

    // If not, none of its answers counts.
    [[nodiscard]] PORTABLE bool is_sure() const { return is_sure_; }
    [[nodiscard]] PORTABLE uint32_t after(uint32_t position) const {
        return next_character(text_, position, {automaton(rewriting_->whole).encoding});
    }

    PORTABLE Span find(uint32_t from) {
        for (uint32_t begin = from; begin <= text_.size && is_sure_; begin = after(begin)) {
            const Span rest{begin, text_.size};
            const uint32_t end = end_of(rewriting_->whole, rest, rewriting_->is_lazy);
            if (end != kNowhere) return {begin, end};
            // Trying each place in turn can take quadratic time.
            if (begin == 0 && has_no_match()) break;
        }
        return {0, kNowhere};
    }

    PORTABLE Maybe<Bytes> piece(uint32_t index, Span match) {
        const Rewriting::Piece& piece = at_offset<Rewriting::Piece>(rewriting_, rewriting_->pieces)[index];
        is_sure_ = is_sure_ && effort_.spend(1 + piece.count);
        if (piece.is_literal) return Bytes{at_offset<uint8_t>(rewriting_, piece.offset), piece.count};
        for (uint32_t i = 0; i < piece.count && match.end != kNowhere; ++i)
            match = narrowed(match, at_offset<Rewriting::Cut>(rewriting_, piece.offset)[i]);
        if (match.end == kNowhere) return null;
        return text_.slice(match.begin, match.end);
    }

private:
    // An automaton on its way through a span.
    struct Walk {
        const Automaton* automaton;
        uint32_t position;
        uint32_t limit;
        uint32_t state;
    };

    [[nodiscard]] PORTABLE const Automaton& automaton(uint32_t offset) const {
        return *at_offset<Automaton>(rewriting_, offset);
    }

    PORTABLE bool has_no_match() {
        const Maybe<bool> verdict = run_automaton(text_, {&automaton(rewriting_->search)});
        return verdict.is_present() && !verdict.value;
    }

    PORTABLE Walk start(uint32_t offset, Span span) const {
        const Automaton& own = automaton(offset);
        uint32_t before = Automaton::kEndOfText;
        if (span.begin > 0) {
            uint32_t position = span.begin - 1;
            const uint32_t earliest = position - lesser(position, 3U);
            while (own.encoding == kUtf8 && position > earliest && is_continuation(text_.data[position])) --position;
            before = own.classify(take_character(text_, position, {own.encoding}));
        }
        return {&own, span.begin, span.end, own.transitions()[own.start + before]};
    }

    // The next place up to which the automaton matches.
    PORTABLE uint32_t next_end(Walk& walk) {
        const Automaton& own = *walk.automaton;
        const uint16_t* transitions = own.transitions();
        const uint32_t first_open = Automaton::kVerdicts * own.class_count;
        const uint32_t first = walk.position;
        uint32_t found = kNowhere;
        while (found == kNowhere && walk.state >= first_open && walk.position <= walk.limit) {
            const uint32_t here = walk.position;
            uint32_t next = Automaton::kEndOfText;
            if (here < text_.size) next = own.classify(take_character(text_, walk.position, {own.encoding}));
            if (here == text_.size) ++walk.position;
            const uint32_t transition = transitions[walk.state + next];
            walk.state = transition & ~Automaton::kHasMatched;
            if (transition != walk.state) found = here;
        }
        is_sure_ = is_sure_ && walk.state != Automaton::kUnsure * own.class_count &&
                   effort_.spend(lesser(walk.position - first + 1, Effort::kSteps));
        return is_sure_ ? found : kNowhere;
    }

    OUTLINED uint32_t end_of(uint32_t offset, Span span, bool is_lazy) {
        Walk walk = start(offset, span);
        uint32_t last = kNowhere;
        for (uint32_t end = next_end(walk); end != kNowhere; end = next_end(walk)) {
            last = end;
            if (is_lazy) break;
        }
        return last;
    }

    PORTABLE bool covers(uint32_t offset, Span span) { return end_of(offset, span, false) == span.end; }

    PORTABLE uint32_t middle_of(Span span, const Rewriting::Cut& cut) {
        // A greedy part can mostly keep all that it matches.
        uint32_t best = cut.is_lazy ? kNowhere : end_of(cut.first, span, false);
        if (best != kNowhere && covers(cut.second, {best, span.end})) return best;
        best = kNowhere;
        Walk walk = start(cut.first, span);
        for (uint32_t end = next_end(walk); end != kNowhere; end = next_end(walk)) {
            if (covers(cut.second, {end, span.end})) best = end;
            if (cut.is_lazy && best != kNowhere) break;
        }
        return best;
    }

    PORTABLE Span narrowed(Span span, const Rewriting::Cut& cut) {
        if (cut.kind == Rewriting::Cut::kBefore || cut.kind == Rewriting::Cut::kAfter) {
            const uint32_t middle = middle_of(span, cut);
            is_sure_ = is_sure_ && middle != kNowhere;
            return cut.kind == Rewriting::Cut::kBefore || !is_sure_ ? Span{span.begin, middle} : Span{middle, span.end};
        }
        const bool is_set = cut.kind == Rewriting::Cut::kNonEmpty
                                ? span.begin < span.end
                                : covers(cut.first, span) == (cut.kind == Rewriting::Cut::kIf);
        return {span.begin, is_set ? span.end : kNowhere};
    }

    const Rewriting* rewriting_;
    Bytes text_;
    Effort effort_;
    bool is_sure_ = true;
};

// The first match's only piece.
OUTLINED Maybe<Bytes> extract_match(Bytes text, Table<Rewriting> table) {
    Matcher matcher(table.data, text);
    const Matcher::Span match = matcher.find(0);
    const Maybe<Bytes> result = match.end != Matcher::kNowhere ? matcher.piece(0, match) : null;
    return matcher.is_sure() ? result : undecided;
}

// The parts of a rewritten string, which are copied only as far as there is room.
struct Rewritten {
    uint8_t* target;
    uint32_t room;
    uint64_t size = 0;
    Bytes last{};  // that is not empty

    PORTABLE void add(Bytes part) {
        if (part.size == 0) return;
        if (size + part.size <= room) append(target + size, part);
        size += part.size;
        last = part;
    }
};

OUTLINED bool rewrite_into(Rewritten& result, Bytes text, const Rewriting* rewriting) {
    Matcher matcher(rewriting, text);
    uint32_t kept = 0;
    for (Matcher::Span match = matcher.find(0); match.end != Matcher::kNowhere;) {
        result.add(text.slice(kept, match.begin));
        for (uint32_t i = 0; i < rewriting->piece_count && matcher.is_sure(); ++i)
            result.add(matcher.piece(i, match).value);
        kept = match.end;
        if (!rewriting->is_global) break;
        match = matcher.find(match.begin < match.end ? match.end : matcher.after(match.end));
    }
    result.add(text.slice(kept, text.size));
    return matcher.is_sure();
}

PORTABLE Maybe<Bytes> rewrite_matches(Bytes text, Table<Rewriting> table, Scratch scratch) {
    Rewritten measured{nullptr, 0, 0, text.slice(0, 0)};
    if (!rewrite_into(measured, text, table.data) || measured.size > Scratch::kBytes) return undecided;
    if (measured.size == measured.last.size) return measured.last;
    const auto size = static_cast<uint32_t>(measured.size);
    Rewritten copied{scratch.allocate(size), size};
    // The page of an abandoned chunk may have changed in between.
    if (copied.target == nullptr || !rewrite_into(copied, text, table.data) || copied.size != size) return undecided;
    return Bytes{copied.target, size};
}

}  // namespace pg_gpu
