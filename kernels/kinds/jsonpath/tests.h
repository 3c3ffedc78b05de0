// A jsonpath's predicates, and the SQL operators @? and @@.
//
// Inside a predicate an error is no error, but makes it unknown.
#pragma once

#include "kernels/kinds/jsonpath/walk.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

OUTLINED PathTruth test_items(PathContext& context, PathTest test, Json a, Json b) {
    const Maybe<PathTruth> truth = compare_items(context.path, test, a, b, context.effort);
    context.require(truth.is_present());
    return truth.is_present() ? truth.value : kPathUnknown;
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
    if (test.is_plain) {
        const bool is_of_root = context.path.at<PathStep>(test.left).kind == PathStep::kRoot;
        const Maybe<PathTruth> plain =
            test_plainly(context.path, test, is_of_root ? context.root : current, context.effort);
        if (plain.is_present()) return plain.value;
    }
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
