#include "src/compiler/case_maps.h"

extern "C" {
#include "mb/pg_wchar.h"
#include "utils/formatting.h"
}

namespace pg_gpu {
namespace {

struct CodeRange {
    uint32_t first;
    uint32_t end;
};

// Unicode's alphabets and symbols are tried. The large blocks of ideographs, syllables and emoji have no case.
constexpr CodeRange kTried[] = {{1, 0x3000}, {0xFB00, 0xFFF0}};
constexpr CodeRange kCaseless[] = {
    {0x3000, 0x302A}, {0x3030, 0x3099}, {0x309B, 0xA4D0}, {0xAC00, 0xD7A4}, {0x1F000, 0x32400}};
constexpr CodeRange kGreek[] = {{0x300, 0x400}, {0x1F00, 0x2000}, {0x2126, 0x2127}};

bool is_within(std::span<const CodeRange> ranges, uint32_t code) {
    return std::any_of(ranges.begin(), ranges.end(),
                       [&](CodeRange range) { return range.first <= code && code < range.end; });
}

class Prober {
public:
    Prober(Oid collation, Encoding encoding, bool to_upper)
        : collation_(collation), encoding_(encoding), to_upper_(to_upper) {
        for (const CodeRange range : kTried) {
            for (uint32_t code = range.first; code < (encoding == kUtf8 ? range.end : 256); ++code) {
                if (code != ' ') codes_.push_back(code);
            }
        }
    }

    // Each character is tried alone, and after a letter that makes every known context rule apply.
    Vector<CaseMap::Entry> entries() {
        const std::string_view letter = to_upper_ ? "i" : "I";
        const std::string_view mapped_letter = convert(letter);
        const Vector<std::string_view> alone = convert_each("");
        const Vector<std::string_view> after = convert_each(letter);
        const bool is_greek = has_greek_rules();
        Vector<CaseMap::Entry> entries;
        for (size_t i = 0; i < codes_.size(); ++i) {
            const bool is_complete = alone.size() == codes_.size() && after.size() == codes_.size();
            const bool keeps_letter = is_complete && after[i].starts_with(mapped_letter);
            const bool is_plain = keeps_letter && after[i].size() == mapped_letter.size() + alone[i].size() &&
                                  after[i].ends_with(alone[i]) && !alone[i].empty() && alone[i].size() <= 4;
            looks_ahead = looks_ahead ||
                          (!is_plain && (!keeps_letter || after[i].size() != mapped_letter.size() + alone[i].size()));
            uint32_t mapping = CaseMap::kUnsure;
            if (is_plain && !(is_greek && may_be_greek(codes_[i]))) {
                Vector<char> own;
                append_code(own, codes_[i]);
                mapping = CaseMap::kSame;
                if (alone[i] != std::string_view(own.data(), own.size()))
                    memcpy(&mapping, alone[i].data(), alone[i].size());
            }
            entries.push_back({codes_[i], mapping});
        }
        return entries;
    }

    bool looks_ahead = false;

private:
    // They drop accents, by what is around them. Both Greek encodings have these two letters at the same codes.
    [[nodiscard]] bool has_greek_rules() const {
        return to_upper_ && (encoding_ == kUtf8 ? convert("ά") == "Α" : convert("\xDC") == "\xC1");
    }

    [[nodiscard]] bool may_be_greek(uint32_t code) const {
        return encoding_ == kUtf8 ? is_within(kGreek, code) : code >= 128;
    }

    void append_code(Vector<char>& text, uint32_t code) const {
        std::array<unsigned char, 5> bytes{static_cast<unsigned char>(code)};
        if (encoding_ == kUtf8) unicode_to_utf8(code, bytes.data());
        for (size_t i = 0; bytes[i] != 0; ++i) text.push_back(static_cast<char>(bytes[i]));
    }

    [[nodiscard]] std::string_view convert(std::string_view text) const {
        return (to_upper_ ? str_toupper : str_tolower)(text.data(), text.size(), collation_);
    }

    // All in one call, with spaces between.
    [[nodiscard]] Vector<std::string_view> convert_each(std::string_view prefix) const {
        Vector<char> text;
        for (const uint32_t code : codes_) {
            text.insert(text.end(), prefix.begin(), prefix.end());
            append_code(text, code);
            text.push_back(' ');
        }
        Vector<std::string_view> results;
        std::string_view rest = convert({text.data(), text.size()});
        for (size_t end = rest.find(' '); end != std::string_view::npos; end = rest.find(' ')) {
            results.emplace_back(rest.data(), end);
            rest.remove_prefix(end + 1);
        }
        return results;
    }

    Oid collation_;
    Encoding encoding_;
    bool to_upper_;
    Vector<uint32_t> codes_;
};

CaseMapping make_mapping(Oid collation, Encoding encoding, bool to_upper) {
    Prober prober(collation, encoding, to_upper);
    Vector<CaseMap::Entry> all = prober.entries();
    all.push_back({256, CaseMap::kUnsure});
    for (const CodeRange range : kTried) all.push_back({range.end, CaseMap::kUnsure});
    for (const CodeRange range : kCaseless)
        all.insert(all.end(), {{range.first, CaseMap::kSame}, {range.end, CaseMap::kUnsure}});
    // Where a range ends and something else starts, the start comes first and wins.
    std::sort(all.begin(), all.end(),
              [](auto a, auto b) { return std::pair(a.first, a.mapping) < std::pair(b.first, b.mapping); });

    Vector<CaseMap::Entry> entries;
    for (size_t i = 0; i < all.size(); ++i) {
        const CaseMap::Entry entry = all[i];
        if (i > 0 && all[i - 1].first == entry.first) continue;
        const bool is_run = entry.mapping == CaseMap::kSame || entry.mapping == CaseMap::kUnsure;
        if (entry.first <= 256 || !is_run || entries.back().mapping != entry.mapping) entries.push_back(entry);
    }
    return {lasting_case_map(encoding, entries), prober.looks_ahead};
}

struct Remembered {
    Oid collation;
    bool to_upper;
    CaseMapping mapping;
    const Remembered* next;
};

}  // namespace

std::span<const uint8_t> lasting_case_map(Encoding encoding, std::span<const CaseMap::Entry> entries) {
    CaseMap header{encoding, 0, {}};
    for (; entries.front().first < 256; entries = entries.subspan(1))
        header.of_byte[entries.front().first] = entries.front().mapping;
    header.entry_count = static_cast<uint32_t>(entries.size());
    const size_t bytes = sizeof(CaseMap) + entries.size_bytes();
    auto* table = new (MemoryContextAlloc(TopMemoryContext, bytes)) CaseMap(header);
    std::ranges::copy(entries, at_offset<CaseMap::Entry>(table, sizeof(CaseMap)));
    return {at_offset<uint8_t>(table, 0), bytes};
}

// Like PostgreSQL's own record of a collation's locale, this lasts for the session.
const CaseMapping& case_mapping(Oid collation, Encoding encoding, bool to_upper) {
    static const Remembered* remembered = nullptr;
    for (const Remembered* one = remembered; one != nullptr; one = one->next) {
        if (one->collation == collation && one->to_upper == to_upper) return one->mapping;
    }
    const CaseMapping mapping = make_mapping(collation, encoding, to_upper);
    const InContext in(TopMemoryContext);
    remembered = make<Remembered>(Remembered{collation, to_upper, mapping, remembered});
    return remembered->mapping;
}

Operand map_to_case(Translator& translator, Operand text, Oid collation, bool to_upper) {
    ProgramBuilder& builder = translator.builder();
    if (!OidIsValid(collation)) return builder.refuse("its collation is ambiguous");
    const Encoding encoding = translator.require_simple_encoding();
    const bool needs_table = !translator.is_planning() && builder.refusal() == nullptr;
    return builder.apply(op<map_case>, {text},
                         needs_table ? builder.add_table(case_mapping(collation, encoding, to_upper).table) : 0);
}

}  // namespace pg_gpu
