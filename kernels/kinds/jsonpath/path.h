// A jsonpath, as the backend compiles it: lists of steps, lists of tests, and the bytes that they name.
//
// Lax mode's unwrapping of arrays is spelled out as steps. Offsets are from the start of the header.
#pragma once

#include "kernels/values/json.h"

namespace pg_gpu {

constexpr int kMaxPathFilterDepth = 2;       // of filters inside filters
constexpr uint32_t kMaxPathTestDepth = 32;   // of results that wait for AND or OR
constexpr uint32_t kMaxPathContainers = 16;  // that are being gone through at once

// A list starts with one of the first three, and ends with kEnd.
struct PathStep {
    enum Kind : uint8_t {
        kRoot,
        kCurrent,
        kLiteral,      // of `second` bytes at `first`
        kKey,          // likewise
        kMembers,      // .*
        kElements,     // [*]; the plain tests at `second`, if any, are among those of a filter that follows
        kSubscripts,   // `second` PathSubscripts at `first`
        kDescendants,  // .**, from level `first` to `second`
        kFilter,       // by the tests at `first`
        kSize,         // only kEnd follows it
        kEnd,
    };
    // What becomes of an item that the step does not apply to.
    enum Misfit : uint8_t { kFails, kIsDropped, kIsArrayOfOne };
    static constexpr uint32_t kLeaves = UINT32_MAX;  // as both levels

    Kind kind;
    Misfit misfit;
    Json::Kind literal;
    uint32_t first;
    uint32_t second;
};

struct PathSubscript {
    struct Bound {
        int32_t offset;
        int32_t is_from_last;

        [[nodiscard]] PORTABLE int64_t among(uint32_t count) const {
            return (is_from_last != 0 ? int64_t{count} - 1 : 0) + offset;
        }
    };

    Bound first;
    Bound last;
};

// In a list, an operator follows its operands.
struct PathTest {
    enum Kind : uint8_t { kCompare, kStartsWith, kExists, kAnd, kOr, kNot, kIsUnknown, kEnd };

    Kind kind;
    uint8_t relations;
    bool is_plain;  // it compares a literal scalar, on its right, with what only keys lead to
    uint32_t left;  // steps
    uint32_t right;
};

struct PathHeader {
    uint32_t start;
    bool is_test;  // or else `start` has steps
    bool is_strict;
    bool is_silent;       // an error gives NULL
    bool orders_strings;  // by their bytes, which are in the order of their code points

    template <class T>
    [[nodiscard]] PORTABLE const T& at(uint32_t offset) const {
        return *at_offset<T>(this, offset);
    }
};

}  // namespace pg_gpu
