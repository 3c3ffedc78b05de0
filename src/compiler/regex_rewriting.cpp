#include "src/compiler/regex_rewriting.h"

#include "kernels/values/rewriting.h"

namespace pg_gpu {
namespace {

using Cut = Rewriting::Cut;
using Part = ParsedRegex::Part;

bool has_group(const Part& part, int group) {
    return part.group == group ||
           std::ranges::any_of(part.children, [&](const Part& child) { return has_group(child, group); });
}

class TableWriter {
public:
    explicit TableWriter(const ParsedRegex& regex) : regex_(regex), bytes_(sizeof(Rewriting)) {}

    void add_literal(std::string_view text) {
        if (!text.empty()) pieces_.push_back({true, add(std::span(text)), static_cast<uint32_t>(text.size())});
    }

    // Group 0 is the whole match.
    void add_group(int group) {
        std::optional<Rewriting::Piece>& piece = groups_[group];
        if (!piece) {
            const Vector<Cut> cuts = group == 0 ? Vector<Cut>() : cuts_to(group);
            piece = {false, add(std::span(cuts)), static_cast<uint32_t>(cuts.size())};
        }
        pieces_.push_back(*piece);
    }

    RegexTable finish(bool is_global) {
        const Rewriting head{automaton_of(regex_.search),
                             automaton_of(regex_.whole.nfa),
                             add(std::span(std::as_const(pieces_))),
                             static_cast<uint32_t>(pieces_.size()),
                             regex_.whole.is_lazy,
                             is_global};
        if (refusal_ != nullptr) return {{}, refusal_};
        new (bytes_.data()) Rewriting(head);
        return {bytes_, nullptr};
    }

private:
    template <class T>
    uint32_t add(std::span<const T> items) {
        const size_t offset = align_up<size_t>(bytes_.size(), 8);
        bytes_.resize(offset + items.size_bytes());
        std::ranges::copy(items, at_offset<T>(bytes_.data(), offset));
        return static_cast<uint32_t>(offset);
    }

    uint32_t automaton_of(const Nfa& nfa) {
        const auto known = std::ranges::find(automata_, &nfa, [](const auto& entry) { return entry.first; });
        if (known != automata_.end()) return known->second;
        const Vector<uint8_t> made = refusal_ == nullptr ? build_automaton(nfa, regex_.alphabet) : Vector<uint8_t>();
        if (made.empty() && refusal_ == nullptr) refusal_ = limits::kAutomatonStates.refusal;
        return automata_.emplace_back(&nfa, add(std::span(made))).second;
    }

    Vector<Cut> cuts_to(int group) {
        // A group that the expression lacks gets a cut that no match passes.
        if (!has_group(regex_.whole, group)) return {{Cut::kUnless, false, automaton_of(regex_.whole.nfa), 0}};
        Vector<Cut> cuts;
        for (const Part* part = &regex_.whole; part->group != group;) {
            const Part* first = part->children.data();
            const Part* inner =
                &*std::ranges::find_if(part->children, [&](const Part& child) { return has_group(child, group); });
            if (part->kind == Part::kRepeated) refusal_ = "it uses a group that its regular expression repeats";
            if (part->kind == Part::kSequence)
                cuts.push_back({inner == first ? Cut::kBefore : Cut::kAfter, first->is_lazy, automaton_of(first->nfa),
                                automaton_of(first[1].nfa)});
            if (part->kind == Part::kOptional && inner->is_lazy) cuts.push_back({Cut::kNonEmpty, false, 0, 0});
            if (part->kind == Part::kAlternatives || part->kind == Part::kOptional) {
                for (const Part* other = first; other <= inner; ++other)
                    cuts.push_back({other == inner ? Cut::kIf : Cut::kUnless, false, automaton_of(other->nfa), 0});
            }
            part = inner;
        }
        return cuts;
    }

    const ParsedRegex& regex_;
    Vector<uint8_t> bytes_;
    Vector<Rewriting::Piece> pieces_;
    std::array<std::optional<Rewriting::Piece>, 10> groups_{};
    Vector<std::pair<const Nfa*, uint32_t>> automata_;
    const char* refusal_ = nullptr;
};

}  // namespace

// A backslash that starts no escape stands for itself.
RegexTable rewriting_table(const ParsedRegex& regex, std::string_view replacement, bool is_global) {
    TableWriter writer(regex);
    size_t written = 0;
    for (size_t i = 0; i + 1 < replacement.size(); ++i) {
        const char next = replacement[i + 1];
        const bool is_group = next == '&' || (next >= '1' && next <= '9');
        if (replacement[i] != '\\' || (!is_group && next != '\\')) continue;
        writer.add_literal(replacement.substr(written, i - written + (is_group ? 0 : 1)));
        if (is_group) writer.add_group(next == '&' ? 0 : next - '0');
        written = ++i + 1;
    }
    writer.add_literal(replacement.substr(written));
    return writer.finish(is_global);
}

}  // namespace pg_gpu
