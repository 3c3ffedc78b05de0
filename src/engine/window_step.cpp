#include "src/engine/window_step.h"

#include "src/compiler/term_forms.h"
#include "src/engine/aggregation.h"
#include "src/engine/expand_step.h"
#include "src/engine/frames.h"
#include "src/engine/keys.h"

extern "C" {
#include "utils/fmgroids.h"
}

namespace pg_gpu {
namespace {

class WindowCall {
public:
    WindowCall(WindowRows& rows, const WindowFunc& call)
        : rows_(rows),
          call_(call),
          start_(rows.partitions.first),
          size_(minus(rows.partitions.end, start_)),
          index_(minus(rows.position, start_)) {}

    const Term* row_number() { return counted(index_); }
    const Term* rank() { return counted(minus(rows_.peers().first, start_)); }

    const Term* dense_rank() {
        const Runs& peers = rows_.peers();
        return counted(minus(peers.number, rows_.engine.store(rows_.flow, {peers.number}).gather(0, start_)));
    }

    const Term* percent_rank() {
        return share(minus(rows_.peers().first, start_), greatest_of(plus(size_, -1), integer_term(1)));
    }

    const Term* cume_dist() { return share(minus(rows_.peers().end, start_), size_); }

    // The first buckets have one row more than the rest.
    const Term* ntile() {
        const Term* buckets = positive(argument(0));
        const Term* small = integer_operation(op<divide_integers<int64_t>>, size_, buckets);
        const Term* large_count = integer_operation(op<integer_remainder>, size_, buckets);
        const Term* among_large = integer_operation(op<divide_integers<int64_t>>, index_, plus(small, 1));
        const Term* among_small = integer_operation(op<divide_integers<int64_t>>, minus(index_, large_count), small);
        return plus(if_else(compared(among_large, kLess, large_count), among_large, among_small), 1);
    }

    const Term* lag() { return neighbour(minus(rows_.position, distance())); }
    const Term* lead() { return neighbour(plus(rows_.position, distance())); }

    const Term* first_value() { return value_in_frame(integer_term(0)); }
    const Term* nth_value() { return value_in_frame(plus(positive(argument(1)), -1)); }

    const Term* last_value() {
        const Term* size = rows_.frame_size(rows_.position);
        return value_in_frame(only_if(size, plus(size, -1)));
    }

private:
    const Term* argument(int index) { return rows_.engine.term_of(each(call_.args)[index], rows_.flow); }
    const Term* value_at(const Term* row) { return rows_.engine.store(rows_.flow, {argument(0)}).gather(0, row); }
    const Term* distance() { return list_length(call_.args) > 1 ? argument(1) : integer_term(1); }
    const Term* value_in_frame(const Term* index) { return value_at(rows_.row_in_frame(rows_.position, index)); }

    [[nodiscard]] const Term* counted(const Term* before) const { return up_to(plus(before, 1), rows_.flow.rows); }

    static const Term* share(const Term* part, const Term* whole) {
        return operation_term(op<divide_floats<double>>, {as_float(part), as_float(whole)}, Shape::any_integer());
    }

    // PostgreSQL raises an error for any other number.
    static const Term* positive(const Term* number) {
        return if_else(compared(number, kLess, integer_term(1)), literal_term(absent(undecided)), number);
    }

    // The default is for a row outside the partition, and not for a distance that is NULL.
    const Term* neighbour(const Term* row) {
        const Term* is_outside = test_term(
            op<logical_or>, {compared(row, kLess, start_), compared(row, kGreater | kEqual, rows_.partitions.end)});
        const Term* value = value_at(if_else(is_outside, null_term(), row));
        return list_length(call_.args) > 2 ? if_else(is_outside, argument(2), value) : value;
    }

    WindowRows& rows_;
    const WindowFunc& call_;
    const Term* start_;  // of the row's partition
    const Term* size_;
    const Term* index_;  // of the row in it
};

struct WindowFunction {
    Oid function;
    const Term* (WindowCall::*term)();
};

// clang-format off
constexpr WindowFunction kFunctions[] = {
    {F_ROW_NUMBER, &WindowCall::row_number}, {F_RANK_, &WindowCall::rank}, {F_DENSE_RANK_, &WindowCall::dense_rank},
    {F_PERCENT_RANK_, &WindowCall::percent_rank}, {F_CUME_DIST_, &WindowCall::cume_dist}, {F_NTILE, &WindowCall::ntile},
    {F_LAG_ANYELEMENT, &WindowCall::lag}, {F_LAG_ANYELEMENT_INT4, &WindowCall::lag},
    {F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE, &WindowCall::lag},
    {F_LEAD_ANYELEMENT, &WindowCall::lead}, {F_LEAD_ANYELEMENT_INT4, &WindowCall::lead},
    {F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE, &WindowCall::lead},
    {F_FIRST_VALUE, &WindowCall::first_value}, {F_LAST_VALUE, &WindowCall::last_value},
    {F_NTH_VALUE, &WindowCall::nth_value},
};
// clang-format on

// Those that must have each frame's rows listed, or the others.
Vector<QueryNode::Computed> aggregates_of(const QueryNode::Window& window, bool are_listed) {
    Vector<QueryNode::Computed> aggregates;
    for (const QueryNode::Computed& function : window.functions) {
        const WindowFunc* call = as<WindowFunc>(function.expression);
        const auto known = call->winagg ? AggregateCall::of(as_aggregate(call)) : std::nullopt;
        if (known && are_listed == (!known->covers_frames() && !window.frames_whole_partitions()))
            aggregates.push_back({function.column, as<Node>(known->source)});
    }
    return aggregates;
}

void add_aggregates(WindowRows& rows, std::span<const QueryNode::Computed> aggregates) {
    const bool is_whole = rows.window.frames_whole_partitions();
    Aggregation aggregation(rows.engine, rows.flow, aggregates, is_whole ? Coverage::kGroups : Coverage::kFrames);
    Cells cells =
        is_whole ? Cells{rows.partitions.number, rows.partitions.count} : Cells{rows.position, rows.flow.rows};
    auto* accumulators = make<Accumulators>(rows.engine, rows.flow, cells.cell, cells.cell_count, aggregation.values());
    if (!is_whole) accumulators->fold_frames(rows.engine.device, rows.frames());
    cells.accumulators = accumulators;
    aggregation.add_results(cells, rows.flow.columns);
}

// Each frame's rows are listed as a group of their own. PostgreSQL too starts these aggregates anew for each frame.
void add_listed_aggregates(WindowRows& rows, std::span<const QueryNode::Computed> aggregates,
                           std::span<const ColumnId> columns) {
    Engine& engine = rows.engine;
    Copies members(engine, rows.flow, rows.frame_size(rows.position), limits::kFrameRows);
    const Term* member =
        engine.store(members.flow, {up_to(rows.row_in_frame(members.row, members.index), rows.flow.rows)})
            .gather(0, members.flow.position());
    const StoredRows stored = engine.store(rows.flow, rows.flow.columns.of(columns));
    for (size_t i = 0; i < columns.size(); ++i) members.flow.columns.set(columns[i], stored.gather(i, member));
    Aggregation aggregation(engine, members.flow, aggregates, Coverage::kSomeRows);
    const auto* accumulators =
        make<Accumulators>(engine, members.flow, members.row, rows.flow.rows, aggregation.values());
    ColumnTerms results;
    aggregation.add_results({members.row, rows.flow.rows, accumulators}, results);
    for (const QueryNode::Computed& aggregate : aggregates)
        rows.flow.columns.set(aggregate.column, replacing(results[aggregate.column], members.row, rows.position));
}

}  // namespace

bool is_known_window_function(Oid function) {
    return std::ranges::count(kFunctions, function, &WindowFunction::function) != 0;
}

Flow window_rows(Engine& engine, Flow input, const QueryNode::Window& window, std::span<const ColumnId> columns) {
    const Vector<QueryNode::Computed> aggregates = aggregates_of(window, false);
    Flow flow = engine.materialize(input, columns);
    if (!window.is_sorted) {
        const KeyTerms keys = keys_of(engine, flow, window.partition);
        Aggregation aggregation(engine, flow, aggregates, keys.empty() ? Coverage::kAllRows : Coverage::kGroups);
        aggregation.add_results(Groups(engine, flow, keys, Groups::kUnknown, aggregation.values()), flow.columns);
        return flow;
    }
    WindowRows rows(engine, flow, window);
    // PostgreSQL checks a frame's offsets even if no function reads it.
    if (window.start != nullptr || window.end != nullptr) rows.frames();
    if (!aggregates.empty()) add_aggregates(rows, aggregates);
    if (const auto listed = aggregates_of(window, true); !listed.empty()) add_listed_aggregates(rows, listed, columns);
    for (const QueryNode::Computed& function : window.functions) {
        const WindowFunc& call = *as<WindowFunc>(function.expression);
        if (call.winagg) continue;
        const auto term = std::ranges::find(kFunctions, call.winfnoid, &WindowFunction::function)->term;
        rows.flow.columns.set(function.column, (WindowCall(rows, call).*term)());
    }
    return rows.flow;
}

}  // namespace pg_gpu
