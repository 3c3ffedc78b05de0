// A jsonpath's predicates, and the SQL operators @? and @@.
//
// Inside a predicate an error is no error, but makes it unknown.
#pragma once

#include "kernels/kinds/jsonpath/walk.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

PORTABLE PathTruth path_truth(bool holds) { return holds ? kPathTrue : kPathFalse; }

PORTABLE Json::Kind comparable_kind(Json item) {
    return item.kind == Json::kDocument ? Json::kNumber : item.kind == Json::kTrue ? Json::kFalse : item.kind;
}

PORTABLE Maybe<Decimal> number_of_item(Json item) {
    return item.kind == Json::kDocument ? integer_to_decimal(item.bytes.size) : json_to_decimal(item);
}

// Null differs from everything else, and is neither less nor greater.
OUTLINED PathTruth test_items(PathContext& context, PathTest test, Json a, Json b) {
    const Json::Kind kind = comparable_kind(a);
    const bool are_strings = kind == Json::kString && b.kind == Json::kString;
    const bool is_equality = test.relations == kEqual || test.relations == (kLess | kGreater);
    context.require(context.effort.spend(are_strings ? lesser(a.bytes.size, b.bytes.size) / 8 : 0));
    if (!context.is_sure) return kPathUnknown;
    if (test.kind == PathTest::kStartsWith)
        return are_strings ? path_truth(has_prefix(a.bytes, b.bytes)) : kPathUnknown;
    if (kind != comparable_kind(b)) {
        const bool has_null = a.kind == Json::kNull || b.kind == Json::kNull;
        return has_null ? path_truth(test.relations == (kLess | kGreater)) : kPathUnknown;
    }
    if (kind == Json::kContainer) return kPathUnknown;
    if (are_strings) {
        context.require(is_equality || context.path.orders_strings);
        return path_truth(compare_bytes(a.bytes, b.bytes, {test.relations}));
    }
    if (kind != Json::kNumber) return path_truth(holds(three_way(a.kind, b.kind), {test.relations}));
    const Maybe<Decimal> x = number_of_item(a);
    const Maybe<Decimal> y = number_of_item(b);
    context.require(x.is_present() && y.is_present());
    return path_truth(context.is_sure && holds(decimal_order(x.value, y.value), {test.relations}));
}

// Strict mode looks on for an error.
template <int kDepth>
PORTABLE PathTruth path_exists(PathContext& context, uint32_t steps, Json current) {
    PathWalk<kDepth> walk(context, steps, current);
    const bool has_item = walk.advance();
    while (context.path.is_strict && walk.advance()) {
    }
    return walk.has_failed() ? kPathUnknown : path_truth(has_item);
}

// Of every pair of items. In lax mode one that is true decides, and in strict mode one that is unknown.
template <int kDepth>
PORTABLE PathTruth test_pairs(PathContext& context, PathTest test, Json current) {
    const PathTruth deciding = context.path.is_strict ? kPathUnknown : kPathTrue;
    if (context.path.is_strict && path_exists<kDepth>(context, test.right, current) == kPathUnknown)
        return kPathUnknown;
    PathTruth found = kPathFalse;
    PathWalk<kDepth> left(context, test.left, current);
    while (left.advance()) {
        for (PathWalk<kDepth> right(context, test.right, current); right.advance();) {
            const PathTruth truth = test_items(context, test, left.item(), right.item());
            if (truth == deciding) return truth;
            found = greater(found, truth);
        }
    }
    return left.has_failed() ? kPathUnknown : found;
}

template <int kDepth>
struct PathTests {
    // The results that wait take two bits each.
    OUTLINED static PathTruth run(PathContext& context, uint32_t tests, Json current) {
        uint64_t waiting = 0;
        const auto pop = [&] {
            const auto last = static_cast<PathTruth>(waiting & 3);
            waiting >>= 2;
            return last;
        };
        for (const PathTest* test = &context.path.at<PathTest>(tests); test->kind != PathTest::kEnd; ++test) {
            PathTruth truth = test->kind == PathTest::kExists  ? path_exists<kDepth>(context, test->left, current)
                              : test->kind < PathTest::kExists ? test_pairs<kDepth>(context, *test, current)
                                                               : pop();
            if (test->kind == PathTest::kAnd) truth = lesser(truth, pop());
            if (test->kind == PathTest::kOr) truth = greater(truth, pop());
            if (test->kind == PathTest::kNot) truth = static_cast<PathTruth>(kPathTrue - truth);
            if (test->kind == PathTest::kIsUnknown) truth = path_truth(truth == kPathUnknown);
            waiting = waiting << 2 | truth;
        }
        return pop();
    }
};

PORTABLE Maybe<bool> path_error(const PathHeader& path) { return path.is_silent ? null : undecided; }

// A predicate always has a value, even if that is false or null.
PORTABLE Maybe<bool> json_path_exists(Long<Json> document, Table<PathHeader> table, Effort effort = {}) {
    const PathHeader& path = *table.data;
    const Maybe<Json> root = open_json(document.contents);
    if (!root.is_present()) return undecided;
    if (path.is_test) return true;
    PathContext context(path, root.value, effort);
    const PathTruth truth = path_exists<0>(context, path.start, root.value);
    if (!context.is_sure) return undecided;
    return truth == kPathUnknown ? path_error(path) : truth == kPathTrue;
}

// The path must give one boolean or null. When errors are silent, the items that came before one still count.
PORTABLE Maybe<bool> json_path_matches(Long<Json> document, Table<PathHeader> table, Effort effort = {}) {
    const PathHeader& path = *table.data;
    const Maybe<Json> root = open_json(document.contents);
    if (!root.is_present()) return undecided;
    PathContext context(path, root.value, effort);
    if (path.is_test) {
        const PathTruth truth = PathTests<0>::run(context, path.start, root.value);
        if (!context.is_sure) return undecided;
        return truth == kPathUnknown ? Maybe<bool>(null) : truth == kPathTrue;
    }
    PathWalk<0> walk(context, path.start, root.value);
    const Json::Kind kind = walk.advance() ? walk.item().kind : Json::kContainer;
    const bool has_more = walk.advance();
    if (!context.is_sure || (walk.has_failed() && !path.is_silent)) return undecided;
    if (has_more || kind < Json::kFalse || kind > Json::kNull) return path_error(path);
    return kind == Json::kNull ? Maybe<bool>(null) : kind == Json::kTrue;
}

}  // namespace pg_gpu
