// Compares two of a jsonpath's items, and runs the plain tests, which need no walk.
#pragma once

#include "kernels/kinds/jsonpath/path.h"

namespace pg_gpu {

enum PathTruth : uint8_t { kPathFalse, kPathUnknown, kPathTrue };  // so that AND is the lesser

PORTABLE PathTruth path_truth(bool holds) { return holds ? kPathTrue : kPathFalse; }

// The result of .size(), which is no part of the document.
PORTABLE Json path_count(uint32_t count) { return {{nullptr, count}, Json::kDocument}; }

PORTABLE Json::Kind comparable_kind(Json item) {
    return item.kind == Json::kDocument ? Json::kNumber : item.kind == Json::kTrue ? Json::kFalse : item.kind;
}

// A number of up to three digits of base 10000, in the short form, as an integer of the same order.
PORTABLE Maybe<int64_t> rank_of_short_number(Json item) {
    constexpr uint32_t kVarlenaBytes = 4;
    const Bytes stored = item.bytes;
    if (item.kind != Json::kNumber || stored.size < kVarlenaBytes + 2 || stored.size > kVarlenaBytes + 8 ||
        half_word_at(stored.data) != stored.size << 2)
        return undecided;
    const uint64_t word = word_at(stored, kVarlenaBytes);
    if ((word & 0xC000) != 0x8000) return undecided;
    const uint64_t digits = (word & 0xFFFF0000) << 16 | (word >> 16 & 0xFFFF0000) | word >> 48;
    const auto size = static_cast<int64_t>(digits == 0 ? 0 : ((word & 0x7F) ^ 0x40) << 48 | digits);
    return (word & 0x2000) != 0 ? -size : size;
}

OUTLINED Maybe<int64_t> order_of_numbers(Json a, Json b) {
    const auto number = [](Json item) {
        return item.kind == Json::kDocument ? integer_to_decimal(item.bytes.size) : json_to_decimal(item);
    };
    const Maybe<Decimal> x = number(a);
    const Maybe<Decimal> y = number(b);
    if (!x.is_present() || !y.is_present()) return undecided;
    return decimal_order(x.value, y.value);
}

// Null differs from everything else, and is neither less nor greater.
PORTABLE Maybe<PathTruth> compare_items(const PathHeader& path, PathTest test, Json a, Json b, Effort& effort) {
    const Json::Kind kind = comparable_kind(a);
    const bool are_strings = kind == Json::kString && b.kind == Json::kString;
    if (!effort.spend(are_strings ? 1 + lesser(a.bytes.size, b.bytes.size) / 8 : 1)) return undecided;
    if (test.kind == PathTest::kStartsWith)
        return are_strings ? path_truth(has_prefix(a.bytes, b.bytes)) : kPathUnknown;
    if (kind != comparable_kind(b)) {
        const bool has_null = a.kind == Json::kNull || b.kind == Json::kNull;
        return has_null ? path_truth(test.relations == (kLess | kGreater)) : kPathUnknown;
    }
    if (kind == Json::kContainer) return kPathUnknown;
    if (are_strings) {
        const bool is_equality = test.relations == kEqual || test.relations == (kLess | kGreater);
        if (!is_equality && !path.orders_strings) return undecided;
        return path_truth(compare_bytes(a.bytes, b.bytes, {test.relations}));
    }
    if (kind != Json::kNumber) return path_truth(holds(three_way(a.kind, b.kind), {test.relations}));
    const Maybe<int64_t> x = rank_of_short_number(a);
    const Maybe<int64_t> y = rank_of_short_number(b);
    const Maybe<int64_t> order =
        x.is_present() && y.is_present() ? Maybe<int64_t>(three_way(x.value, y.value)) : order_of_numbers(a, b);
    if (!order.is_present()) return undecided;
    return path_truth(holds(static_cast<int>(order.value), {test.relations}));
}

// It is undecided also where lax mode would unwrap an array, which takes a walk.
PORTABLE Maybe<PathTruth> test_plainly(const PathHeader& path, PathTest test, Json item, Effort& effort) {
    NO_UNROLL
    for (const PathStep* step = &path.at<PathStep>(test.left) + 1;; ++step) {
        const JsonContainer container(item.kind == Json::kContainer ? item.bytes : Bytes{});
        if (item.kind == Json::kContainer &&
            (!container.is_sound() || container.wraps_scalar() || (!path.is_strict && !container.is_object())))
            return undecided;
        if (step->kind == PathStep::kElements) ++step;
        if (step->kind == PathStep::kEnd) break;
        if (!effort.spend(item.kind == Json::kContainer ? uint64_t{container.count()} * (2 + step->second / 8) : 1))
            return undecided;
        const Maybe<Json> value = item.kind == Json::kContainer && container.is_object()
                                      ? field_of_object(container, {&path.at<uint8_t>(step->first), step->second})
                                      : null;
        if (value.state == undecided) return undecided;
        if (value.state == null) return step->misfit == PathStep::kFails ? kPathUnknown : kPathFalse;
        item = value.value;
    }
    const auto literal = path.at<PathStep>(test.right);
    return compare_items(path, test, item, {{&path.at<uint8_t>(literal.first), literal.second}, literal.literal},
                         effort);
}

}  // namespace pg_gpu
