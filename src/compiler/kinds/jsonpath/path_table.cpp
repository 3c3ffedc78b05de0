#include "src/compiler/kinds/jsonpath/path_table.h"

#include "src/compiler/datums.h"

extern "C" {
#include "mb/pg_wchar.h"
#include "utils/jsonpath.h"
}

namespace pg_gpu {
namespace {

constexpr const char* kUnsupported =
    "its jsonpath has arithmetic, like_regex, a method other than a last size(), or a predicate as a value";

JsonPathItem operand_of(JsonPathItem item, void (*get)(JsonPathItem*, JsonPathItem*)) {
    JsonPathItem operand;
    get(&item, &operand);
    return operand;
}

uint8_t relations_of(JsonPathItemType type) {
    switch (type) {
    case jpiEqual: return kEqual;
    case jpiNotEqual: return kLess | kGreater;
    case jpiLess: return kLess;
    case jpiGreater: return kGreater;
    case jpiLessOrEqual: return kLess | kEqual;
    case jpiGreaterOrEqual: return kGreater | kEqual;
    default: return 0;
    }
}

bool is_predicate(JsonPathItemType type) {
    return relations_of(type) != 0 || type == jpiAnd || type == jpiOr || type == jpiNot || type == jpiIsUnknown ||
           type == jpiExists || type == jpiStartsWith;
}

// Where a part of the path stands.
struct Surroundings {
    bool is_lenient;  // an item that a step does not apply to is no error: in lax mode, and after .**
    size_t filters;
};

class PathCompiler {
public:
    PathCompiler(ProgramBuilder& builder, Bytes variables, bool is_lax)
        : builder_(builder), variables_{variables, Json::kDocument}, is_lax_(is_lax) {}

    std::span<const uint8_t> compile(const JsonPathItem& root, bool is_silent) {
        if (variables_.bytes.size > 0 && !OpenJson(variables_).is_object())
            builder_.refuse("its jsonpath's variables are not an object");
        const bool is_test = is_predicate(root.type);
        const Surroundings outside{is_lax_, 0};
        const uint32_t start = is_test ? add_tests(root, outside) : add_steps(root, outside, false);
        const int encoding = GetDatabaseEncoding();
        *at_offset<PathHeader>(table_.data(), 0) = {
            start, is_test, !is_lax_, is_silent,
            encoding == PG_UTF8 || encoding == PG_SQL_ASCII || encoding == PG_LATIN1};
        return table_;
    }

private:
    template <class T>
    uint32_t add(std::span<const T> values) {
        if (!builder_.check_room(table_.size() + values.size_bytes())) return 0;
        const size_t offset = align_up<size_t>(table_.size(), 4);
        table_.resize(offset + values.size_bytes());
        std::ranges::copy(values, at_offset<T>(table_.data(), offset));
        return static_cast<uint32_t>(offset);
    }

    bool count_part() { return builder_.check(limits::kPathParts, ++parts_); }

    static Bytes string_of(JsonPathItem item) {
        int32 size = 0;
        const char* text = jspGetString(&item, &size);
        return {at_offset<uint8_t>(text, 0), static_cast<uint32_t>(size)};
    }

    // Of a literal or a variable.
    Maybe<Json> value_of(JsonPathItem item) {
        switch (item.type) {
        case jpiNull: return Json{{}, Json::kNull};
        case jpiBool: return Json{{}, jspGetBool(&item) ? Json::kTrue : Json::kFalse};
        case jpiString: return Json{string_of(item), Json::kString};
        case jpiNumeric:
            return Json{{at_offset<uint8_t>(jspGetNumeric(&item), 0), VARSIZE(jspGetNumeric(&item))}, Json::kNumber};
        case jpiVariable: {
            const Maybe<Json> value = variables_.bytes.size > 0 ? json_field(variables_, string_of(item)) : null;
            if (!value.is_present()) builder_.refuse("its jsonpath has a variable that is not given");
            return value;
        }
        default: builder_.refuse(kUnsupported); return undecided;
        }
    }

    int32_t integer_of(const JsonPathItem& item) {
        constexpr int64_t kMost = 1000000000;
        const Maybe<Json> value = item.type == jpiNumeric || item.type == jpiVariable ? value_of(item) : undecided;
        const Maybe<Decimal> number = value.is_present() ? json_to_decimal(value.value) : undecided;
        const Maybe<int64_t> whole = number.is_present() ? decimal_to_integer<int32_t>(number.value) : undecided;
        if (jspHasNext(&item) || !whole.is_present() || std::abs(whole.value) > kMost ||
            decimal_order(number.value, integer_to_decimal(whole.value)) != 0)
            builder_.refuse("its jsonpath has a subscript that is neither an integer nor \"last\" less one");
        return builder_.refusal() == nullptr ? static_cast<int32_t>(whole.value) : 0;
    }

    PathSubscript::Bound bound_of(const JsonPathItem& item) {
        const auto is_last = [](const JsonPathItem& one) { return one.type == jpiLast && !jspHasNext(&one); };
        if (is_last(item)) return {0, 1};
        if (item.type == jpiSub && !jspHasNext(&item) && is_last(operand_of(item, jspGetLeftArg)))
            return {-integer_of(operand_of(item, jspGetRightArg)), 1};
        return {integer_of(item), 0};
    }

    PathStep subscripts_of(JsonPathItem item, PathStep::Misfit misfit) {
        Vector<PathSubscript> subscripts;
        for (int i = 0; i < item.content.array.nelems && count_part(); ++i) {
            JsonPathItem first;
            JsonPathItem last;
            const bool is_range = jspGetArraySubscript(&item, &first, &last, i);
            subscripts.push_back({bound_of(first), bound_of(is_range ? last : first)});
        }
        return {PathStep::kSubscripts,
                misfit,
                {},
                add<PathSubscript>(subscripts),
                static_cast<uint32_t>(subscripts.size())};
    }

    PathStep named_step(PathStep::Kind kind, PathStep::Misfit misfit, Json name) {
        return {kind, misfit, name.kind, add<uint8_t>({name.bytes.data, name.bytes.size}), name.bytes.size};
    }

    PathStep step_of(const JsonPathItem& item, Surroundings& around) {
        const PathStep::Misfit misfit = around.is_lenient ? PathStep::kIsDropped : PathStep::kFails;
        const PathStep::Misfit of_array = is_lax_ ? PathStep::kIsArrayOfOne : misfit;
        switch (item.type) {
        case jpiRoot: return {PathStep::kRoot, misfit, {}, 0, 0};
        case jpiCurrent: return {PathStep::kCurrent, misfit, {}, 0, 0};
        case jpiKey: return named_step(PathStep::kKey, misfit, {string_of(item), Json::kString});
        case jpiAnyKey: return {PathStep::kMembers, misfit, {}, 0, 0};
        case jpiAnyArray: return {PathStep::kElements, of_array, {}, 0, 0};
        case jpiIndexArray: return subscripts_of(item, of_array);
        case jpiAny:
            around.is_lenient = true;
            return {PathStep::kDescendants, misfit, {}, item.content.anybounds.first, item.content.anybounds.last};
        case jpiFilter:
            builder_.check(limits::kPathFilters, around.filters + 1);
            return {PathStep::kFilter,
                    misfit,
                    {},
                    add_tests(operand_of(item, jspGetArg), {around.is_lenient, around.filters + 1}),
                    0};
        case jpiSize:
            if (jspHasNext(&item)) builder_.refuse(kUnsupported);
            return {PathStep::kSize, of_array, {}, 0, 0};
        default: return named_step(PathStep::kLiteral, misfit, value_of(item).value);
        }
    }

    bool is_plain(JsonPathItem test) {
        if (relations_of(test.type) == 0 && test.type != jpiStartsWith) return false;
        const JsonPathItem right = operand_of(test, jspGetRightArg);
        if (jspHasNext(&right) || !(jspIsScalar(right.type) || right.type == jpiVariable) ||
            value_of(right).value.kind == Json::kContainer)
            return false;
        JsonPathItem item = operand_of(test, jspGetLeftArg);
        if (item.type != jpiCurrent && item.type != jpiRoot) return false;
        for (JsonPathItem previous = item; jspGetNext(&previous, &item); previous = item) {
            if (item.type != jpiKey) return false;
        }
        return true;
    }

    void list_plain_conjuncts(JsonPathItem item, Surroundings around, Vector<PathTest>& tests) {
        constexpr size_t kMostTests = 4;
        if (item.type == jpiAnd) {
            list_plain_conjuncts(operand_of(item, jspGetLeftArg), around, tests);
            list_plain_conjuncts(operand_of(item, jspGetRightArg), around, tests);
        } else if (tests.size() < kMostTests && is_plain(item) && operand_of(item, jspGetLeftArg).type == jpiCurrent) {
            tests.push_back(comparison_of(item, around));
        }
    }

    // Gives a filter's plain tests to the steps before it that hand it an array's elements as they are.
    void add_sieve(const JsonPathItem& predicate, Surroundings around, std::span<PathStep> steps) {
        if (builder_.refusal() != nullptr || steps.empty() || steps.back().kind != PathStep::kElements) return;
        Vector<PathTest> tests;
        const size_t parts = std::exchange(parts_, 0);
        list_plain_conjuncts(predicate, around, tests);
        parts_ = parts;
        if (tests.empty()) return;
        tests.push_back({PathTest::kEnd, 0, false, 0, 0});
        const uint32_t offset = add<PathTest>(tests);
        for (auto step = steps.rbegin(); step != steps.rend() && step->kind == PathStep::kElements; ++step) {
            step->second = offset;
            if (step->misfit != PathStep::kIsArrayOfOne) break;
        }
    }

    PathTest comparison_of(const JsonPathItem& item, Surroundings around) {
        const bool compares = item.type != jpiStartsWith;
        return {compares ? PathTest::kCompare : PathTest::kStartsWith, relations_of(item.type),
                builder_.refusal() == nullptr && is_plain(item),
                add_steps(operand_of(item, jspGetLeftArg), around, true),
                add_steps(operand_of(item, jspGetRightArg), around, compares)};
    }

    // In lax mode some steps, and a comparison, take the elements of an array in its place.
    uint32_t add_steps(JsonPathItem item, Surroundings around, bool is_compared) {
        constexpr PathStep kUnwrap{PathStep::kElements, PathStep::kIsArrayOfOne, {}, 0, 0};
        Vector<PathStep> steps;
        for (bool has_more = true; has_more && count_part();) {
            if (is_lax_ && (item.type == jpiKey || item.type == jpiAnyKey || item.type == jpiFilter))
                steps.push_back(kUnwrap);
            const PathStep step = step_of(item, around);
            if (step.kind == PathStep::kFilter) add_sieve(operand_of(item, jspGetArg), around, steps);
            steps.push_back(step);
            JsonPathItem previous = item;
            has_more = jspGetNext(&previous, &item);
        }
        if (builder_.refusal() != nullptr) return 0;
        const PathStep& last = steps.back();
        const bool is_scalar =
            last.kind == PathStep::kSize || (last.kind == PathStep::kLiteral && last.literal != Json::kContainer);
        if (is_lax_ && is_compared && !is_scalar) steps.push_back(kUnwrap);
        steps.push_back({PathStep::kEnd, {}, {}, 0, 0});
        return add<PathStep>(steps);
    }

    // `waiting` counts the results before this one that are still to be combined.
    void list_tests(const JsonPathItem& item, Surroundings around, size_t waiting, Vector<PathTest>& tests) {
        if (!is_predicate(item.type) || jspHasNext(&item)) builder_.refuse(kUnsupported);
        if (!count_part() || !builder_.check(limits::kPathTests, waiting + 1)) return;
        if (item.type == jpiAnd || item.type == jpiOr) {
            list_tests(operand_of(item, jspGetLeftArg), around, waiting, tests);
            list_tests(operand_of(item, jspGetRightArg), around, waiting + 1, tests);
            tests.push_back({item.type == jpiAnd ? PathTest::kAnd : PathTest::kOr, 0, false, 0, 0});
        } else if (item.type == jpiNot || item.type == jpiIsUnknown) {
            list_tests(operand_of(item, jspGetArg), around, waiting, tests);
            tests.push_back({item.type == jpiNot ? PathTest::kNot : PathTest::kIsUnknown, 0, false, 0, 0});
        } else if (item.type == jpiExists) {
            tests.push_back({PathTest::kExists, 0, false, add_steps(operand_of(item, jspGetArg), around, false), 0});
        } else {
            tests.push_back(comparison_of(item, around));
        }
    }

    uint32_t add_tests(const JsonPathItem& item, Surroundings around) {
        Vector<PathTest> tests;
        list_tests(item, around, 0, tests);
        tests.push_back({PathTest::kEnd, 0, false, 0, 0});
        return add<PathTest>(tests);
    }

    ProgramBuilder& builder_;
    Json variables_;
    bool is_lax_;
    Vector<uint8_t> table_ = Vector<uint8_t>(sizeof(PathHeader));
    size_t parts_ = 0;
};

}  // namespace

int64_t add_path_table(ProgramBuilder& builder, Datum path, Datum variables, bool is_silent) {
    auto* stored = as<JsonPath>(PG_DETOAST_DATUM(path));
    JsonPathItem root;
    jspInit(&root, stored);
    PathCompiler compiler(builder, variables != 0 ? varlena_contents(variables) : Bytes{},
                          (stored->header & JSONPATH_LAX) != 0);
    return builder.add_table(compiler.compile(root, is_silent));
}

}  // namespace pg_gpu
