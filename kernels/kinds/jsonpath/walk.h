// Finds the items of a document that a jsonpath's steps lead to, one at a time and in PostgreSQL's order.
#pragma once

#include "kernels/kinds/jsonpath/compare.h"

namespace pg_gpu {

// What all the walks over one document share. They nest, so one stack serves them.
struct PathContext {
    // A container whose children are still to be visited.
    struct Frame {
        JsonContainer children{Bytes{}};
        Json::Kind single;  // of an item that is taken for an array of one, or else kDocument
        uint32_t left;
        uint32_t step;
        uint32_t progress;  // the children's level, or the next subscript
    };

    PORTABLE PathContext(const PathHeader& given, Json document, Effort allowed)
        : path(given), root(document), effort(allowed) {}

    PORTABLE void require(bool condition) { is_sure = is_sure && condition; }

    const PathHeader& path;
    Json root;
    Effort effort;
    bool is_sure = true;
    uint32_t depth = 0;
    alignas(Frame) uint8_t frames[kMaxPathContainers * sizeof(Frame)];  // left as it is until it is needed
};

template <int kDepth>
struct PathTests;  // tests.h

// Passes over the children that fail one of the plain tests. Most do, and this loop needs none of a walk's memory.
OUTLINED void sift_children(PathContext& context, PathContext::Frame& frame, uint32_t tests) {
    const PathHeader& path = context.path;
    JsonContainer children = frame.children;
    uint32_t left = frame.left;
    Effort effort = context.effort;
    for (; left > 0; --left) {
        JsonContainer rest = children;
        const Maybe<Json> child = rest.next();
        bool may_pass = true;
        for (const PathTest* test = &path.at<PathTest>(tests); may_pass && test->kind != PathTest::kEnd; ++test) {
            const Maybe<PathTruth> truth =
                child.is_present() ? test_plainly(path, *test, child.value, effort) : undecided;
            may_pass = !truth.is_present() || truth.value == kPathTrue;
        }
        if (may_pass) break;
        children = rest;
    }
    frame.children = children;
    frame.left = left;
    context.effort = effort;
}

// `kDepth` counts the filters around it.
template <int kDepth>
class PathWalk {
public:
    PORTABLE PathWalk(PathContext& context, uint32_t steps, Json current)
        : context_(context), base_(context.depth), step_(steps), item_(current) {}
    PathWalk(const PathWalk&) = delete;
    PathWalk& operator=(const PathWalk&) = delete;
    PORTABLE ~PathWalk() { context_.depth = base_; }

    // Moves to the next item. Returns false at the end, at an error, or once the context is unsure.
    OUTLINED bool advance() {
        while (!has_failed_ && (has_item_ || context_.depth > base_)) {
            context_.require(context_.effort.spend(1));
            if (!context_.is_sure) break;
            if (!has_item_) {
                resume(frame(context_.depth - 1));
                continue;
            }
            const auto step = context_.path.at<PathStep>(step_);
            has_item_ = step.kind != PathStep::kEnd;
            if (!has_item_) return true;
            take(step);
            step_ += sizeof(PathStep);
        }
        return false;
    }

    [[nodiscard]] PORTABLE Json item() const { return item_; }
    [[nodiscard]] PORTABLE bool has_failed() const { return has_failed_; }

private:
    using Frame = PathContext::Frame;

    [[nodiscard]] PORTABLE Frame& frame(uint32_t index) const { return at_offset<Frame>(context_.frames, 0)[index]; }

    PORTABLE void move_to(Maybe<Json> json) {
        if (json.is_present()) json = open_json(json.value);
        context_.require(json.is_present());
        item_ = json.value;
    }

    PORTABLE void drop(const PathStep& step) {
        has_item_ = false;
        has_failed_ = step.misfit == PathStep::kFails;
    }

    PORTABLE void push(const Frame& pushed) {
        context_.require(context_.depth < kMaxPathContainers);
        if (context_.is_sure) frame(context_.depth++) = pushed;
    }

    PORTABLE void push_children(OpenJson open, uint32_t step, uint32_t level) {
        const uint32_t count = open.container.count();
        context_.require(context_.effort.spend(open.is_object() ? count : 0));
        if (open.is_object() && context_.is_sure) open.container.skip(count);
        push({open.container, Json::kDocument, count, step, level});
    }

    PORTABLE void take(const PathStep& step) {
        const Bytes named{&context_.path.at<uint8_t>(step.kind == PathStep::kDescendants ? 0 : step.first),
                          step.second};
        if (step.kind == PathStep::kRoot) item_ = context_.root;
        if (step.kind == PathStep::kLiteral) item_ = {named, step.literal};
        if (step.kind == PathStep::kFilter) has_item_ = passes(step.first);
        if (step.kind <= PathStep::kLiteral || step.kind == PathStep::kFilter) return;

        const OpenJson open(item_);
        context_.require(open.opened.is_present());
        const bool fits =
            step.kind == PathStep::kKey || step.kind == PathStep::kMembers ? open.is_object() : open.is_array();
        if (step.kind == PathStep::kDescendants) {
            if (open.is_container() && step.second > 0) push_children(open, step_, 1);
            has_item_ = step.first == 0;
        } else if (!fits && step.misfit != PathStep::kIsArrayOfOne) {
            drop(step);
        } else if (step.kind == PathStep::kKey) {
            context_.require(context_.effort.spend(uint64_t{open.container.count()} * (2 + named.size / 8)));
            const Maybe<Json> value = context_.is_sure ? json_field(item_, named) : undecided;
            value.state == null ? drop(step) : move_to(value);
        } else if (step.kind == PathStep::kSize) {
            item_ = path_count(fits ? open.container.count() : 1);
        } else if (step.kind == PathStep::kSubscripts) {
            push({JsonContainer(item_.bytes), fits ? Json::kDocument : item_.kind, 0, step_, 0});
            has_item_ = false;
        } else if (fits) {
            push_children(open, step_, 0);
            has_item_ = false;
        }
    }

    PORTABLE bool passes(uint32_t tests) {
        if constexpr (kDepth < kMaxPathFilterDepth)
            return PathTests<kDepth + 1>::run(context_, tests, item_) == kPathTrue;
        context_.require(false);
        return false;
    }

    PORTABLE void begin_subscript(Frame& top, const PathStep& step) {
        const auto subscript = (&context_.path.at<PathSubscript>(step.first))[top.progress++];
        const bool is_single = top.single != Json::kDocument;
        top.children = JsonContainer(top.children.bytes());
        context_.require(is_single || top.children.is_sound());
        const uint32_t count = is_single ? 1 : top.children.count();
        const int64_t first = subscript.first.among(count);
        const int64_t last = subscript.last.among(count);
        has_failed_ = step.misfit == PathStep::kFails && (first < 0 || first > last || last >= count);
        const int64_t begin = greater<int64_t>(first, 0);
        top.left = static_cast<uint32_t>(greater<int64_t>(lesser<int64_t>(last + 1, count) - begin, 0));
        if (top.left == 0 || is_single) return;
        context_.require(context_.effort.spend(begin));
        if (context_.is_sure) top.children.skip(static_cast<uint32_t>(begin));
    }

    // A child is visited before its own descendants.
    PORTABLE void resume(Frame& top) {
        const auto step = context_.path.at<PathStep>(top.step);
        if (top.left == 0 && step.kind == PathStep::kSubscripts && top.progress < step.second)
            return begin_subscript(top, step);
        if (step.kind == PathStep::kElements && step.second != 0) sift_children(context_, top, step.second);
        if (top.left == 0) {
            --context_.depth;
            return;
        }
        --top.left;
        move_to(top.single != Json::kDocument ? Json{top.children.bytes(), top.single} : top.children.next());
        step_ = top.step + sizeof(PathStep);
        has_item_ = true;
        if (step.kind != PathStep::kDescendants || !context_.is_sure) return;
        const OpenJson open(item_);
        const bool takes_leaves = step.first == PathStep::kLeaves && step.second == PathStep::kLeaves;
        has_item_ = top.progress >= step.first || (takes_leaves && !open.is_container());
        if (open.is_container() && top.progress < step.second) push_children(open, top.step, top.progress + 1);
    }

    PathContext& context_;
    uint32_t base_;
    uint32_t step_;
    Json item_;
    bool has_item_ = true;
    bool has_failed_ = false;
};

}  // namespace pg_gpu
