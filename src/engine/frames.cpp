#include "src/engine/frames.h"

#include "src/compiler/term_forms.h"
#include "src/engine/accumulators.h"
#include "src/engine/keys.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

// How an offset moves a key, and how the result is compared with the keys.
struct RangeType {
    Oid type;
    RecipeStep forward;
    RecipeStep backward;
    RecipeStep widen{};  // applied to the key first
    RecipeStep rank{};   // applied last
    KeyForm form = KeyForm::kInteger;
};

// clang-format off
constexpr RangeType kRangeTypes[] = {
    {INT2OID, op<add_integers<int64_t>>, op<subtract_integers<int64_t>>},
    {INT4OID, op<add_integers<int64_t>>, op<subtract_integers<int64_t>>},
    {INT8OID, op<add_integers<int64_t>>, op<subtract_integers<int64_t>>},
    {FLOAT4OID, op<add_floats<double>>, op<subtract_floats<double>>, {}, op<float_rank>},
    {FLOAT8OID, op<add_floats<double>>, op<subtract_floats<double>>, {}, op<float_rank>},
    {NUMERICOID, op<add_decimals>, op<subtract_decimals>, {}, {}, KeyForm::kDecimal},
    {DATEOID, op<shift_local<1>>, op<shift_local<-1>>, op<date_to_local>},
    {TIMESTAMPOID, op<shift_local<1>>, op<shift_local<-1>>},
    {TIMESTAMPTZOID, {op<shift_instant<1>>, Given::kSessionZone}, {op<shift_instant<-1>>, Given::kSessionZone}},
    {INTERVALOID, op<add_intervals<1>>, op<add_intervals<-1>>, {}, op<interval_length>, KeyForm::kDecimal},
};
// clang-format on

const RangeType* find_range_type(Oid type) {
    const RangeType* found = std::ranges::find(kRangeTypes, getBaseType(type), &RangeType::type);
    return found != std::end(kRangeTypes) ? found : nullptr;
}

// PostgreSQL raises an error for any other, or has rules of its own for an infinite one.
bool is_ordinary_offset(Value offset, Oid type) {
    if (!offset.is_present()) return false;
    if (type == INTERVALOID)
        return !unpack<Span>(offset).is_extreme() && interval_length(unpack<Span>(offset)).sign() >= 0;
    if (type == NUMERICOID) return !unpack<Decimal>(offset).is_special() && unpack<Decimal>(offset).sign() >= 0;
    if (type == FLOAT8OID) return is_finite(unpack<double>(offset)) && unpack<double>(offset) >= 0;
    return offset.low >= 0;
}

Value offset_value(Datum offset, const Node* expression) {
    return operand_value(offset, TypeLayout::of(exprType(expression)));
}

}  // namespace

bool has_ranges(Oid key_type) { return find_range_type(key_type) != nullptr; }

WindowRows::WindowRows(Engine& query_engine, Flow sorted, const QueryNode::Window& own)
    : engine(query_engine),
      window(own),
      flow(std::move(sorted)),
      position(flow.position()),
      partition_keys(keys_of(engine, flow, window.partition)),
      partitions(engine, flow, partition_keys) {}

const Runs& WindowRows::peers() {
    if (window.order.empty()) return partitions;
    if (peers_ != nullptr) return *peers_;
    KeyTerms keys = keys_of(engine, flow, window.order);
    keys.push_back({partitions.number, KeyForm::kInteger});
    return *(peers_ = make<Runs>(engine, flow, keys));
}

// PostgreSQL only ever moves an edge on, though a month or a day before a later time may be an earlier one.
const Term* WindowRows::never_falling(const Term* bound) {
    const std::array values{Accumulated{Accumulator::kGreatest, bound}};
    Accumulators greatest(engine, flow, position, flow.rows, values);
    greatest.fold_frames(engine.device, engine.store(flow, {partitions.first, up_to(plus(position, 1), flow.rows)}));
    return table_term(op<read_accumulator>, {position}, Shape::integers(0, flow.rows), greatest.column(0));
}

// A NULL key's edges are those of its peers, which is where a search for it ends.
const Term* WindowRows::find_in_range(Edge edge, Datum offset) {
    const Node* key = window.order[0].expression;
    const RangeType& type = *find_range_type(exprType(key));
    const auto applied = [&](const RecipeStep& step, const Terms& operands) {
        return step.operation ? operation_term(step, operands,
                                               type.form == KeyForm::kInteger ? Shape::any_integer() : Shape::any())
                              : operands[0];
    };
    const Term* value = applied(type.widen, {engine.term_of(key, flow)});
    const StoredRows keys = engine.store(flow, {applied(type.rank, {value})});
    engine.require_decided(keys, 0);
    const Value distance = offset_value(offset, edge.offset);
    const Term* target =
        applied(edge.precedes != window.is_descending ? type.backward : type.forward, {value, literal_term(distance)});
    const Term* bound =
        search_term({{keys.columns[0], type.form, window.is_descending, window.nulls_first}, edge.is_end},
                    applied(type.rank, {target}), partitions.first, partitions.end);
    const bool follows_calendar =
        getBaseType(exprType(edge.offset)) == INTERVALOID && type.type != INTERVALOID &&
        (unpack<Span>(distance).months != 0 || (type.type == TIMESTAMPTZOID && unpack<Span>(distance).days != 0));
    if (follows_calendar) return never_falling(bound);
    const StoredRows bounds = engine.store(flow, {with_shape(bound, {{0, flow.rows}, {0, 0}, Shape::kAnyTag})});
    engine.require_decided(bounds, 0);
    return bounds.gather(0, position);
}

const Term* WindowRows::find(Edge edge) {
    int64_t distance = edge.is_end ? 1 : 0;
    if (edge.offset != nullptr) {
        const std::optional<NullableDatum> offset = engine.constants.value_of(edge.offset);
        if (!offset || offset->isnull ||
            !is_ordinary_offset(offset_value(offset->value, edge.offset), getBaseType(exprType(edge.offset)))) {
            engine.device.fail("the offset of a frame is NULL, negative or infinite");
            return position;
        }
        if ((window.frame & FRAMEOPTION_RANGE) != 0) return find_in_range(edge, offset->value);
        distance += (edge.precedes ? -1 : 1) * std::min<int64_t>(DatumGetInt64(offset->value), flow.rows);
    }
    if ((window.frame & FRAMEOPTION_ROWS) != 0) return plus(position, distance);
    if (edge.offset == nullptr) return edge.is_end ? peers().end : peers().first;
    const Term* run = plus(peers().number, distance);
    return peers().start_of(least_of(greatest_of(run, integer_term(0)), integer_term(peers().count)));
}

const Term* WindowRows::frame_size(const Term* row) {
    const Term* size = integer_term(0);
    for (size_t first = 0; first < frames().columns.size(); first += 2)
        size = plus(size, minus(frames().gather(first + 1, row), frames().gather(first, row)));
    return size;
}

const Term* WindowRows::row_in_frame(const Term* row, const Term* index, size_t run) {
    if (2 * run == frames().columns.size()) return null_term();
    const Term* found = plus(frames().gather(2 * run, row), index);
    const Term* end = frames().gather(2 * run + 1, row);
    return if_else(compared(found, kLess, end), found, row_in_frame(row, minus(found, end), run + 1));
}

const StoredRows& WindowRows::frames() {
    if (frames_ != nullptr) return *frames_;
    const auto has = [&](int option) { return (window.frame & option) != 0; };
    const auto between = [&](const Term* bound, const Term* least, const Term* most) {
        return up_to(least_of(greatest_of(bound, least), most), flow.rows);
    };
    const Term* first = has(FRAMEOPTION_START_UNBOUNDED_PRECEDING)
                            ? partitions.first
                            : between(find({false, window.start, has(FRAMEOPTION_START_OFFSET_PRECEDING)}),
                                      partitions.first, partitions.end);
    const Term* end =
        has(FRAMEOPTION_END_UNBOUNDED_FOLLOWING)
            ? partitions.end
            : between(find({true, window.end, has(FRAMEOPTION_END_OFFSET_PRECEDING)}), first, partitions.end);
    frames_ = make<StoredRows>(engine.store(flow, {first, end}));
    if (!has(FRAMEOPTION_EXCLUSION)) return *frames_;

    first = frames_->gather(0, position);
    end = frames_->gather(1, position);
    Terms bounds{first};
    if (!has(FRAMEOPTION_EXCLUDE_CURRENT_ROW)) bounds.push_back(between(peers().first, first, end));
    if (!has(FRAMEOPTION_EXCLUDE_GROUP))
        bounds.insert(bounds.end(), {between(position, first, end), between(plus(position, 1), first, end)});
    if (!has(FRAMEOPTION_EXCLUDE_CURRENT_ROW)) bounds.push_back(between(peers().end, first, end));
    bounds.push_back(end);
    return *(frames_ = make<StoredRows>(engine.store(flow, bounds)));
}

}  // namespace pg_gpu
