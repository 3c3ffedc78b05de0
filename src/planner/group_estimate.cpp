#include "src/planner/group_estimate.h"

#include "src/compiler/scan_constants.h"
#include "src/compiler/time_functions.h"
#include "src/node_walk.h"
#include "src/planner/column_range.h"

extern "C" {
#include "datatype/timestamp.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/selfuncs.h"
}

namespace pg_gpu {
namespace {

constexpr double kUnknown = HUGE_VAL;

// Bounds on an expression's values. Either may be kUnknown.
struct Spread {
    double span = kUnknown;  // from the least to the greatest, in the units of as_magnitude
    double count = kUnknown;

    [[nodiscard]] Spread in_buckets_of(double width) const {
        return {span, width > 0 && width != kUnknown ? std::min(count, std::ceil(span / width) + 1) : count};
    }
    [[nodiscard]] Spread times(double factor) const {
        return {factor > 0 && factor != kUnknown ? span * factor : kUnknown, count};
    }
    [[nodiscard]] Spread at_most(double values) const { return {kUnknown, std::min(count, values)}; }
};

struct TimeUnit {
    Field field;
    double seconds;
    double cycle;  // how many values it has as a field, if they repeat
};

constexpr double kDay = SECS_PER_DAY;
constexpr double kYear = DAYS_PER_YEAR * kDay;
constexpr double kUsualSpan = 10 * kYear;
constexpr TimeUnit kTimeUnits[] = {{Field::kMinute, 60, 60},
                                   {Field::kHour, 3600, 24},
                                   {Field::kDay, kDay, 31},
                                   {Field::kDayOfWeek, kDay, 7},
                                   {Field::kIsoDayOfWeek, kDay, 7},
                                   {Field::kDayOfYear, kDay, 366},
                                   {Field::kWeek, 7 * kDay, 53},
                                   {Field::kMonth, kYear / 12, 12},
                                   {Field::kQuarter, kYear / 4, 4},
                                   {Field::kYear, kYear, kUnknown},
                                   {Field::kIsoYear, kYear, kUnknown},
                                   {Field::kDecade, 10 * kYear, kUnknown},
                                   {Field::kCentury, 100 * kYear, kUnknown}};

const Const* as_known(const Node* node) {
    return IsA(node, Const) && !as<Const>(node)->constisnull ? as<Const>(node) : nullptr;
}

std::optional<Field> field_in(const Node* name) {
    return as_known(name) != nullptr ? field_named(as_known(name)->constvalue) : std::nullopt;
}

const TimeUnit* find_unit(std::optional<Field> field) {
    const TimeUnit* found = std::ranges::find_if(kTimeUnits, [&](const TimeUnit& unit) { return unit.field == field; });
    return found != std::end(kTimeUnits) ? found : nullptr;
}

Spread truncated(const Node* unit_name, Spread time) {
    const std::optional<Field> named = field_in(unit_name);
    const TimeUnit* unit = find_unit(named);
    return time.in_buckets_of(unit != nullptr ? unit->seconds : named == Field::kSecond ? 1 : kUnknown);
}

Spread field(const Node* unit_name, Spread time) {
    const std::optional<Field> named = field_in(unit_name);
    if (named == Field::kEpoch) return time;
    const TimeUnit* unit = find_unit(named);
    return unit != nullptr ? time.in_buckets_of(unit->seconds).at_most(unit->cycle) : time.at_most(kUnknown);
}

// By the shortest unit that a pattern of to_char may name.
Spread formatted(const Node* pattern, Spread time) {
    const char* given = c_string_of(as_known(pattern)->constvalue);
    const std::string_view text = asc_toupper(given, strlen(given));
    const auto has = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
    };
    const double seconds = has({"S", "FF"})                            ? kUnknown
                           : has({"MI"})                               ? 60
                           : has({"H", "AM", "PM"}) && !has({"MONTH"}) ? 3600
                           : has({"D", "J"})                           ? kDay
                           : has({"W"})                                ? 7 * kDay
                                                                       : kYear / 12;
    return time.in_buckets_of(seconds).at_most(kUnknown);
}

// Of a constant, without its sign.
double size_of(const Node* node) {
    const Const* known = as_known(node);
    return known != nullptr ? std::abs(as_magnitude(known->constvalue, known->consttype).value_or(kUnknown)) : kUnknown;
}

Spread spread_of(PlannerInfo* root, const Node* node);

// What is known of any function: it has no more values than the combinations of its arguments.
Spread spread_of_any(PlannerInfo* root, const Node* node) {
    double count = 1;
    any_child(node, [&](const Node* child) { return (count *= spread_of(root, child).count) == kUnknown; });
    return {kUnknown, count};
}

// Each function here gives buckets, or keeps the span for one that does. Nothing if it is another, or if an argument
// that should be constant is not.
std::optional<Spread> spread_of_call(PlannerInfo* root, Oid function, std::span<Node*> arguments) {
    const size_t place = std::ranges::find_if_not(arguments, as_known) - arguments.begin();
    if (place == arguments.size() || !std::ranges::all_of(arguments.subspan(place + 1), as_known)) return std::nullopt;
    const auto input = [&] { return spread_of(root, arguments[place]); };
    const auto if_at = [&](size_t wanted, auto spread) {
        return place == wanted ? std::optional(spread()) : std::nullopt;
    };
    switch (function) {
    case F_DATE_TRUNC_TEXT_TIMESTAMP:
    case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
    case F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT: return if_at(1, [&] { return truncated(arguments[0], input()); });
    case F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP:
    case F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ:
        return if_at(1, [&] { return input().in_buckets_of(size_of(arguments[0])); });
    case F_EXTRACT_TEXT_DATE:
    case F_EXTRACT_TEXT_TIMESTAMP:
    case F_EXTRACT_TEXT_TIMESTAMPTZ:
    case F_DATE_PART_TEXT_TIMESTAMP:
    case F_DATE_PART_TEXT_TIMESTAMPTZ: return if_at(1, [&] { return field(arguments[0], input()); });
    case F_TO_CHAR_TIMESTAMP_TEXT:
    case F_TO_CHAR_TIMESTAMPTZ_TEXT: return if_at(0, [&] { return formatted(arguments[1], input()); });
    case F_DATE_TIMESTAMP:
    case F_DATE_TIMESTAMPTZ: return input().in_buckets_of(kDay);
    case F_TIMEZONE_TEXT_TIMESTAMP:
    case F_TIMEZONE_TEXT_TIMESTAMPTZ:
    case F_TIMESTAMP_DATE:
    case F_TIMESTAMPTZ_DATE:
    case F_TIMESTAMP_TIMESTAMPTZ:
    case F_TIMESTAMPTZ_TIMESTAMP:
    case F_TO_TIMESTAMP_FLOAT8:
    case F_FLOAT8_INT4:
    case F_FLOAT8_INT8:
    case F_FLOAT8_FLOAT4:
    case F_NUMERIC_INT4:
    case F_NUMERIC_INT8: return input();
    case F_TIMESTAMP_PL_INTERVAL:
    case F_TIMESTAMP_MI_INTERVAL:
    case F_TIMESTAMPTZ_PL_INTERVAL:
    case F_TIMESTAMPTZ_MI_INTERVAL: return if_at(0, input);
    case F_INT4DIV:
    case F_INT8DIV:
    case F_INT24DIV:
    case F_INT84DIV: return if_at(0, [&] { return input().times(1 / size_of(arguments[1])).in_buckets_of(1); });
    case F_FLOAT8DIV:
    case F_FLOAT48DIV:
    case F_NUMERIC_DIV: return if_at(0, [&] { return input().times(1 / size_of(arguments[1])); });
    case F_FLOAT8MUL:
    case F_NUMERIC_MUL: return input().times(size_of(arguments[1 - place]));
    case F_INT4MOD:
    case F_INT8MOD: return if_at(0, [&] { return input().at_most(std::max(size_of(arguments[1]), 1.0)); });
    case F_FLOOR_FLOAT8:
    case F_FLOOR_NUMERIC:
    case F_CEIL_FLOAT8:
    case F_CEIL_NUMERIC:
    case F_ROUND_FLOAT8:
    case F_TRUNC_FLOAT8:
    case F_INT4_FLOAT8:
    case F_INT8_FLOAT8:
    case F_INT4_NUMERIC:
    case F_INT8_NUMERIC: return input().in_buckets_of(1);
    case F_WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4:
    case F_WIDTH_BUCKET_NUMERIC_NUMERIC_NUMERIC_INT4:
        return if_at(0, [&] { return input().at_most(size_of(arguments[3]) + 2); });
    default: return std::nullopt;
    }
}

Spread spread_of(PlannerInfo* root, const Node* node) {
    if (IsA(node, Const) || IsA(node, Param) || IsA(node, CaseTestExpr)) return {0, 1};
    if (root == nullptr && (IsA(node, Var) || IsA(node, Aggref))) {
        const Oid type = exprType(node);
        return {type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID ? kUsualSpan : kUnknown, kUnknown};
    }
    if (IsA(node, Var)) return {column_span(root, as<Var>(node)).value_or(kUnknown), kUnknown};
    if (IsA(node, RelabelType)) return spread_of(root, as<Node>(as<RelabelType>(node)->arg));
    std::optional<Spread> spread;
    if (IsA(node, FuncExpr)) spread = spread_of_call(root, as<FuncExpr>(node)->funcid, each(as<FuncExpr>(node)->args));
    if (IsA(node, OpExpr)) spread = spread_of_call(root, as<OpExpr>(node)->opfuncid, each(as<OpExpr>(node)->args));
    if (spread) return *spread;
    const bool is_condition =
        (IsA(node, OpExpr) || IsA(node, BoolExpr) || IsA(node, NullTest)) && exprType(node) == BOOLOID;
    return is_condition ? Spread{kUnknown, 2} : spread_of_any(root, node);
}

double stock_estimate(PlannerInfo* root, List* keys, double rows) {
    return keys == NIL ? 1 : estimate_num_groups(root, keys, rows, nullptr, nullptr);
}

// Of PostgreSQL's estimate.
double share_of_groups(PlannerInfo* root, List* keys, double rows) {
    double buckets = 1;
    List* others = NIL;
    for (Node* key : each(keys)) {
        const bool may_have_buckets = !IsA(key, Var) && !is_too_deep(key) && !contain_volatile_functions(key);
        const double count = may_have_buckets ? spread_of(root, key).count : kUnknown;
        if (count == kUnknown) {
            others = lappend(others, key);
        } else {
            buckets *= count;
        }
    }
    if (list_length(others) == list_length(keys)) return 1;
    return std::min(buckets * stock_estimate(root, others, rows) / stock_estimate(root, keys, rows), 1.0);
}

}  // namespace

double most_buckets(const Node* expression) {
    return is_too_deep(expression) ? kUnknown : spread_of(nullptr, expression).count;
}

void correct_group_estimates(PlannerInfo* root, List* clauses, const RelOptInfo& input, RelOptInfo& output) {
    if (input.cheapest_total_path == nullptr || root->parse->groupingSets != NIL) return;
    const double share =
        share_of_groups(root, get_sortgrouplist_exprs(clauses, root->processed_tlist), input.cheapest_total_path->rows);
    for (Path* path : each<Path>(output.pathlist)) {
        if (!IsA(path, AggPath) && !IsA(path, GroupPath) && !IsA(path, UpperUniquePath)) continue;
        path->rows = clamp_row_est(share * path->rows);
        if (IsA(path, AggPath)) as<AggPath>(path)->numGroups = clamp_row_est(share * as<AggPath>(path)->numGroups);
    }
}

}  // namespace pg_gpu
