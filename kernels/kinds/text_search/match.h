// tsvector @@ tsquery.
//
// Each part of a query stands for a set of positions: those in a list, or all but those. Outside a phrase the list is
// always empty, which leaves true and false. A phrase's positions are those of its last word.
#pragma once

#include "kernels/kinds/text_search/stored.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

constexpr uint32_t kMaxSearchDepth = 64;
constexpr uint32_t kMaxSearchPositions = 512;

class TextSearch {
public:
    struct Stacks;

    PORTABLE TextSearch(Lexemes lexemes, SearchItems items, Effort effort, Stacks& stacks);

    PORTABLE Maybe<bool> run() {
        Set found = descend(0, false);
        while (depth_ > 0 && is_sure_) {
            Frame& frame = frames_[depth_ - 1];
            const SearchItems::Item item = items_.item(frame.item);
            const bool needs_positions = frame.is_in_phrase || item.kind == SearchItems::kPhrase;
            const bool is_settled =
                item.kind == SearchItems::kOr ? !needs_positions && found.is_complement : is_empty(found);
            if (item.kind == SearchItems::kNot) {
                found.is_complement = !found.is_complement;
            } else if (frame.has_left) {
                found = combine(item, frame.left, found);
            } else if (is_settled) {
                found.width = 0;
            } else {
                frame.left = found;
                frame.has_left = true;
                found = descend(frame.item + 1U, needs_positions);
                continue;
            }
            if (!frame.is_in_phrase) found = truth(found.first, !found.is_unknown && !is_empty(found));
            --depth_;
        }
        if (!is_sure_) return undecided;
        return found.is_complement;
    }

private:
    static constexpr uint32_t kLastPosition = 0x3FFF;

    // Its list runs from `first` up to the next set's, or to `used_`.
    struct Set {
        uint16_t first;
        uint16_t width;  // from its first word to its last
        bool is_complement;
        bool is_unknown;  // it needs positions that the document lacks
    };

    struct Frame {
        uint16_t item;
        bool is_in_phrase;
        bool has_left;
        Set left;
    };

    PORTABLE void require(bool condition) { is_sure_ = is_sure_ && condition; }

    // Of the last set.
    [[nodiscard]] PORTABLE bool is_empty(Set set) const {
        return !set.is_unknown && !set.is_complement && set.first == used_;
    }

    // Forgets the lists from `first` on.
    PORTABLE Set truth(uint32_t first, bool holds) {
        used_ = first;
        return {static_cast<uint16_t>(first), 0, holds, false};
    }

    PORTABLE Set unknown(uint32_t first) {
        used_ = first;
        return {static_cast<uint16_t>(first), 0, false, true};
    }

    PORTABLE void append(uint32_t position) {
        require(used_ < kMaxSearchPositions && position > 0 && position <= kLastPosition);
        if (is_sure_) positions_[used_++] = static_cast<uint16_t>(position);
    }

    // Goes down to the first word below an item.
    PORTABLE Set descend(uint32_t index, bool is_in_phrase) {
        for (;;) {
            const SearchItems::Item item = items_.item(index);
            if (item.kind == SearchItems::kWord) return look_up(items_.word(index), is_in_phrase);
            require(item.kind != SearchItems::kDamaged && depth_ < kMaxSearchDepth && effort_.spend(1));
            if (!is_sure_) return {};
            frames_[depth_++] = {static_cast<uint16_t>(index), is_in_phrase, false, {}};
            is_in_phrase = is_in_phrase || item.kind == SearchItems::kPhrase;
            index = item.left;
        }
    }

    PORTABLE uint32_t first_not_below(Bytes text) {
        require(effort_.spend(uint64_t{1 + text.size / 8} * bit_length(uint64_t{lexemes_.count()})));
        const Maybe<uint32_t> first = is_sure_ ? lexemes_.first_not_below(text) : undecided;
        require(first.is_present());
        return first.value;
    }

    // A lexeme without positions has every weight.
    PORTABLE Set look_up(SearchItems::Word wanted, bool needs_positions) {
        require(wanted.text.size > 0);
        const Set found = truth(used_, false);
        for (uint32_t index = first_not_below(wanted.text); index < lexemes_.count() && is_sure_; ++index) {
            const Maybe<Bytes> word = lexemes_.word(index);
            require(word.is_present() && effort_.spend(1 + wanted.text.size / 8));
            const uint32_t compared = wanted.is_prefix ? lesser(word.value.size, wanted.text.size) : word.value.size;
            if (!is_sure_ || !same_bytes(word.value.slice(0, compared), wanted.text)) break;
            if (!needs_positions && wanted.weights == 0xF) return truth(found.first, true);
            const Maybe<Bytes> numbers = lexemes_.positions(index);
            if (numbers.state == null) return needs_positions ? unknown(found.first) : truth(found.first, true);
            require(numbers.is_present() && effort_.spend(numbers.value.size / 2));
            const Set own = truth(used_, false);
            for (uint32_t i = 0; i < numbers.value.size / 2 && is_sure_; ++i) {
                const uint32_t number = Lexemes::number_at(numbers.value, i);
                if (((wanted.weights >> (number >> 14)) & 1) == 0) continue;
                if (!needs_positions) return truth(found.first, true);
                append(number & kLastPosition);
            }
            if (!wanted.is_prefix) break;
            if (own.first != found.first) merge(true, found, 0, own, 0);
        }
        return found;
    }

    // Replaces the last two lists with that of their union or intersection, after adding an offset to each. Returns
    // whether that is a complement.
    PORTABLE bool merge(bool unites, Set left, uint32_t left_offset, Set right, uint32_t right_offset) {
        const auto holds = [&](bool in_left, bool in_right) {
            const bool a = in_left != left.is_complement;
            const bool b = in_right != right.is_complement;
            return unites ? a || b : a && b;
        };
        const bool is_complement = holds(false, false);
        const uint32_t end = used_;
        require(effort_.spend(end - left.first));
        for (uint32_t i = left.first, j = right.first; (i < right.first || j < end) && is_sure_;) {
            const uint32_t a = i < right.first ? positions_[i] + left_offset : UINT32_MAX;
            const uint32_t b = j < end ? positions_[j] + right_offset : UINT32_MAX;
            if (holds(a <= b, b <= a) != is_complement) append(lesser(a, b));
            i += a <= b ? 1 : 0;
            j += b <= a ? 1 : 0;
        }
        const uint32_t count = used_ - end;
        for (uint32_t i = 0; i < count; ++i) positions_[left.first + i] = positions_[end + i];
        used_ = left.first + count;
        return is_complement;
    }

    // The operands of AND and OR are aligned by their first words. One that matches nowhere has no width.
    PORTABLE Set combine(SearchItems::Item item, Set left, Set right) {
        const bool unites = item.kind == SearchItems::kOr;
        if (is_empty(right) && !unites) return truth(left.first, false);
        if (left.is_unknown || right.is_unknown) return unknown(left.first);
        const uint32_t left_width = !left.is_complement && left.first == right.first ? 0 : left.width;
        const uint32_t right_width = is_empty(right) ? 0 : right.width;
        const bool follows = item.kind == SearchItems::kPhrase;
        const uint32_t width = follows ? left_width + item.distance + right_width : greater(left_width, right_width);
        require(width <= UINT16_MAX);
        const bool is_complement = merge(unites, left, width - left_width, right, follows ? 0 : width - right_width);
        return {left.first, static_cast<uint16_t>(width), is_complement, false};
    }

    Lexemes lexemes_;
    SearchItems items_;
    Effort effort_;
    bool is_sure_ = true;
    uint32_t depth_ = 0;
    uint32_t used_ = 0;
    Frame* frames_;
    uint16_t* positions_;
};

// A GPU keeps an object that has an array in memory, with all its other members.
struct TextSearch::Stacks {
    Frame frames[kMaxSearchDepth];
    uint16_t positions[kMaxSearchPositions];
};

PORTABLE TextSearch::TextSearch(Lexemes lexemes, SearchItems items, Effort effort, Stacks& stacks)
    : lexemes_(lexemes), items_(items), effort_(effort), frames_(stacks.frames), positions_(stacks.positions) {}

// For a query of one whole word with any weight. It needs no stack, and the lanes of a warp stay together.
PORTABLE Maybe<bool> has_lexeme(Long<> document, Bytes text) {
    const Lexemes lexemes(document.contents);
    if (!lexemes.is_sound()) return undecided;
    const Maybe<uint32_t> index = lexemes.first_not_below(text);
    if (!index.is_present()) return undecided;
    if (index.value == lexemes.count()) return false;
    return same_bytes(lexemes.word(index.value).value, text);
}

// An empty query matches nothing.
PORTABLE Maybe<bool> matches_search(Long<> document, Bytes query, Effort effort = {}) {
    const Lexemes lexemes(document.contents);
    const SearchItems items(query);
    if (!lexemes.is_sound() || !items.is_sound()) return undecided;
    if (items.count() == 0) return false;
    TextSearch::Stacks stacks;
    return TextSearch(lexemes, items, effort, stacks).run();
}

}  // namespace pg_gpu
