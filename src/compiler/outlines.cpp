#include "src/compiler/outlines.h"

#include "src/compiler/term_forms.h"

extern "C" {
#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "utils/syscache.h"
#include "utils/varlena.h"
}

namespace pg_gpu {
namespace {

struct Alphabetical {
    CaseMap map{kSingleByte, 1, {}};
    CaseMap::Entry beyond{256, CaseMap::kUnsure};
};

// A user's rule may be about any run of characters, which no probe would find.
bool has_own_rules([[maybe_unused]] Oid collation) {
    bool is_null = true;
#if PG_VERSION_NUM >= 160000
    const bool is_default = collation == DEFAULT_COLLATION_OID;
    const int cache = is_default ? DATABASEOID : COLLOID;
    HeapTuple row = SearchSysCacheCopy1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
    if (row == nullptr) return true;
    SysCacheGetAttr(cache, row, is_default ? Anum_pg_database_daticurules : Anum_pg_collation_collicurules, &is_null);
#endif
    return !is_null;
}

// Every string of one or two characters must agree with the places. That fails for a collation that reads digits as
// numbers, or takes two letters for one.
std::optional<Alphabetical> learn_places(Oid collation) {
    using Probe = std::array<char, 3>;
    const auto is_before = [&](Probe a, Probe b) {
        return varstr_cmp(a.data(), static_cast<int>(strlen(a.data())), b.data(), static_cast<int>(strlen(b.data())),
                          collation) < 0;
    };
    Vector<Probe> probes;
    for (char first = ' '; first <= '~'; ++first) {
        probes.push_back({first});
        for (char second = ' '; second <= '~'; ++second) probes.push_back({first, second});
    }
    std::ranges::make_heap(probes, is_before);
    std::ranges::sort_heap(probes, is_before);

    Alphabetical places;
    std::ranges::fill(places.map.of_byte, CaseMap::kUnsure);
    const auto place_of = [&](char character) -> uint32_t& {
        return places.map.of_byte[static_cast<uint8_t>(character)];
    };
    uint32_t place = 0;
    char previous = 0;
    for (const Probe probe : probes) {
        if (probe[1] != 0) continue;
        if (is_before({probe[0], '1'}, {'2'}) && is_before({'8'}, {probe[0], '9'})) {
            place_of(probe[0]) = CaseMap::kDropped;
            continue;
        }
        // Two characters share a place if what follows them counts for more.
        if (previous == 0 || is_before({previous, '9'}, {probe[0], '1'})) ++place;
        place_of(previous = probe[0]) = place;
    }
    const auto outline = [&](Probe probe) {
        std::array<uint32_t, 2> bytes{};
        size_t size = 0;
        for (const char character : std::string_view(probe.data())) {
            if (place_of(character) != CaseMap::kDropped) bytes[size++] = place_of(character);
        }
        return bytes;
    };
    return std::ranges::is_sorted(probes, {}, outline) ? std::optional(places) : std::nullopt;
}

// Like PostgreSQL's own record of a collation's locale, this lasts for the session.
const std::optional<Alphabetical>& places_in(Oid collation) {
    struct Remembered {
        Oid collation;
        std::optional<Alphabetical> places;
        const Remembered* next;
    };
    static const Remembered* remembered = nullptr;
    for (const Remembered* one = remembered; one != nullptr; one = one->next) {
        if (one->collation == collation) return one->places;
    }
    const std::optional<Alphabetical> places = has_own_rules(collation) ? std::nullopt : learn_places(collation);
    const InContext in(TopMemoryContext);
    remembered = make<Remembered>(Remembered{collation, places, remembered});
    return remembered->places;
}

}  // namespace

std::optional<OrderTerm> outline_of(const Term* value, Oid type, Oid order, Oid collation) {
    const std::optional<Comparison> comparison = find_comparison(order);
    if (!comparison || !comparison->ordering->order->is_collated || !OidIsValid(collation)) return std::nullopt;
    const std::optional<Alphabetical>& places = places_in(collation);
    if (!places) return std::nullopt;
    OrderTerm key = OrderTerm::of(value, type, order, false);
    Term* mapped = make<Term>(*table_term(
        op<map_case>, {key.key.term}, {Bounds::all(), {0, key.key.term->shape.high.most}, Shape::kAnyTag}, *places));
    mapped->is_in_scratch = true;
    key.key.term = if_else(is_undecided_term(mapped), null_term(), mapped);
    key.is_value = false;
    return key;
}

}  // namespace pg_gpu
