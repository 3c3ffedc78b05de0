#include "src/engine/join_step.h"

#include "src/compiler/limits.h"
#include "src/engine/group_cells.h"
#include "src/engine/passes.h"
#include "src/node_walk.h"

namespace pg_gpu {

using Join = QueryNode::Join;

KeyTerms JoinStep::keys_of(Side side, const Flow& flow) const {
    KeyTerms keys;
    for (const QueryNode::JoinKey& key : join_.keys) {
        const Node* expression = side == Side::kLeft ? key.left : key.right;
        keys.push_back(equality_key(engine_.term_of(expression, flow), exprType(expression), key.equality, side));
        keys.back().null_is_key = key.null_is_key;
    }
    return keys;
}

// The rows of a subquery's join keep their order, which passes would not.
uint32_t JoinStep::pass_width(Flow& flow, std::span<const ColumnId> columns, const KeyTerms& keys) const {
    constexpr double kIndexBytes = 32;  // for each row
    if (keys.empty() || join_.kind == Join::kSingle || join_.kind == Join::kMark) return Passes::kShares;
    engine_.settle(flow);
    const KeyCoding coding(keys, engine_.seed);
    if (tests_only_existence() && coding.is_exact() &&
        BuiltSide::suits_set(engine_.device, coding.code_of(keys)->shape.low, flow.rows))
        return Passes::kShares;
    double row_bytes = kIndexBytes;
    for (const Term* term : flow.columns.of(columns))
        row_bytes += term->shape.low.width() + term->shape.high.width() + term->shape.tag.width();
    constexpr size_t kLeastRoom = size_t{1} << 20;
    return Passes::width_for(row_bytes * flow.rows, std::max(engine_.device.room(), kLeastRoom));
}

const BuiltSide& JoinStep::build(Flow flow, std::span<const ColumnId> columns) {
    const KeyTerms keys = keys_of(built_side_, flow);
    if (pass_width(flow, columns, keys) == Passes::kShares) return build_at_once(flow, columns, keys);
    large_side_ = make<Flow>(engine_.materialize(flow, columns));
    built_columns_ = columns;
    built_ = make<BuiltSide>(engine_, *large_side_, keys_of(built_side_, *large_side_), std::span<const ColumnId>(),
                             BuiltSide::Purpose::kFilter);
    return *built_;
}

const BuiltSide& JoinStep::build_at_once(Flow flow, std::span<const ColumnId> columns, const KeyTerms& keys) {
    const bool is_exact = KeyCoding(keys, engine_.seed).is_exact();
    if (tests_only_existence() && !is_exact) {
        // Rows that repeat a key would only multiply the pairs.
        KeyTerms with_nulls = keys;
        for (KeyTerm& key : with_nulls) key.null_is_key = true;
        engine_.settle(flow);
        flow = Groups(engine_, flow, with_nulls, flow.rows).firsts;
    }
    built_ =
        make<BuiltSide>(engine_, flow, keys, tests_only_existence() ? std::span<const ColumnId>() : columns,
                        tests_only_existence() && is_exact ? BuiltSide::Purpose::kCodes : BuiltSide::Purpose::kRows);
    return *built_;
}

// The flow has the columns of both sides.
Terms JoinStep::tests_of_pair(const Flow& flow, const Term* built_row) const {
    Terms tests;
    if (!built_->is_exact()) tests.push_back(built_->has_keys(built_row, keys_of(looking_side(), flow)));
    for (const Node* condition : each(join_.conditions)) tests.push_back(engine_.term_of(condition, flow));
    return tests;
}

// `has_match` may be NULL for false.
Flow JoinStep::with_verdict(Flow flow, const Term* has_match) const {
    if (join_.kind == Join::kSemi) {
        flow.add_clause(has_match);
    } else if (join_.kind == Join::kAnti) {
        flow.add_clause(test_term(op<logical_not>, {test_term(op<is_truth<true>>, {has_match})}));
    } else {
        flow.columns.set(join_.mark, test_term(op<is_truth<true>>, {has_match}));
    }
    return flow;
}

Flow JoinStep::match_once(Flow flow) const {
    const bool is_filtered = join_.kind == Join::kInner || join_.kind == Join::kSemi;
    const Term* row = built_->find(keys_of(looking_side(), flow), is_filtered);
    built_->add_columns(flow.columns, row);
    const Terms tests = tests_of_pair(flow, row);
    if (is_filtered) {
        for (const Term* test : tests) flow.add_clause(test);
        return flow;
    }
    if (join_.returns_right() && tests.empty()) return flow;
    const Term* has_match = test_term(op<logical_not>, {test_term(op<is_null>, {row})});
    for (const Term* test : tests)
        has_match = test_term(op<logical_and>, {has_match, test_term(op<is_truth<true>>, {test})});
    if (!join_.returns_right()) return with_verdict(flow, has_match);
    const Shape matched{{0, built_->rows()}, {0, 0}, Shape::kAnyTag};
    built_->add_columns(flow.columns,
                        operation_term(op<choose>, {has_match, row, literal_term(absent(null))}, matched));
    return flow;
}

JoinStep::Pairs JoinStep::pair_by_keys(const Flow& looking, const BuiltSide& index, const KeyTerms& keys,
                                       bool is_filtered, uint64_t most) const {
    Flow matching = looking;
    if (!is_filtered) index.filter(matching, keys);
    const bool are_all = matching.is_whole_table();
    Terms terms{index.find(keys, true)};
    if (!are_all) terms.push_back(looking.position());
    const StoredRows owners = engine_.store(matching, terms);
    const BuiltSide::Pairs pairs = index.pairs(owners.columns[0], owners.rows, most);
    return {pairs.flow, are_all ? pairs.looking_row : owners.gather(1, pairs.looking_row), pairs.built_row};
}

// If the smaller side has no key twice, each built row can look its one match up, and no pairs need be listed.
std::optional<JoinStep::Pairs> JoinStep::pair_in_reverse(const Flow& looking) const {
    constexpr uint32_t kFewestRows = 1U << 16;  // that repay the round trip
    if (built_->rows() < kFewestRows || looking.rows > built_->rows() || !built_->is_exact() || !built_->fits_flow())
        return std::nullopt;
    Flow own = looking;
    const BuiltSide& index = *make<BuiltSide>(
        engine_, own, KeyTerms{{built_->code_of(keys_of(looking_side(), own)), KeyForm::kInteger, false}},
        std::span<const ColumnId>(), BuiltSide::Purpose::kRows);
    if (index.has_duplicates()) return std::nullopt;
    Flow flow = built_->flow();
    const KeyTerms codes{{built_->own_code(flow), KeyForm::kInteger, false}};
    index.filter(flow, codes);
    return Pairs{flow, index.find(codes, true), flow.position(), true};
}

JoinStep::Pairs JoinStep::pair_all(const Flow& looking, uint64_t most) const {
    if (uint64_t{looking.rows} * built_->rows() > most) engine_.device.fail(limits::kPairsPerRow.refusal);
    const Flow flow = engine_.flow_over(uint64_t{looking.rows} * built_->rows());
    const Terms operands{flow.position(), integer_term(built_->rows())};
    return {flow, operation_term(op<divide_integers<int64_t>>, operands, Shape::integers(0, looking.rows)),
            operation_term(op<integer_remainder>, operands, Shape::integers(0, built_->rows()))};
}

void JoinStep::add_columns(Pairs& pairs, const Flow& looking, std::span<const ColumnId> columns) const {
    for (size_t i = 0; i < columns.size(); ++i)
        pairs.flow.columns.set(columns[i], looking.stored->gather(i, pairs.looking_row));
    if (!pairs.has_built_columns) built_->add_columns(pairs.flow.columns, pairs.built_row);
}

// Either side may have the geometries.
std::optional<JoinStep::Pairs> JoinStep::pair_by_place(const Flow& looking, std::span<const ColumnId> columns,
                                                       uint64_t most) const {
    std::array<double, 2> rows{static_cast<double>(looking.rows), static_cast<double>(built_->rows())};
    if (built_side_ == Side::kLeft) std::swap(rows[0], rows[1]);
    const std::optional<PlaceCondition> condition = PlaceCondition::of(node_, rows, engine_.hides_rows);
    if (!condition) return std::nullopt;
    const bool are_built = condition->figure_side == built_side_;
    const PlaceIndex* index = PlaceIndex::of(engine_, *condition, are_built ? built_->flow() : looking);
    if (index == nullptr) return std::nullopt;
    const Flow points = are_built ? looking : built_->flow();
    Pairs pairs = pair_by_keys(points, index->entries(), index->keys_of(points), false, most);
    const Term* figure_row = pairs.built_row = index->figure_row(pairs.built_row);
    if (!are_built) std::swap(pairs.looking_row, pairs.built_row);
    add_columns(pairs, looking, columns);
    for (const Node* clause : each(join_.conditions))
        pairs.flow.add_clause(clause == condition->clause ? index->test(pairs.flow, figure_row)
                                                          : engine_.term_of(clause, pairs.flow));
    return pairs;
}

JoinStep::Pairs JoinStep::pair(const Flow& looking, std::span<const ColumnId> columns) const {
    // PostgreSQL stops at a row's first match, so its plan may have far less to do.
    const uint64_t most = join_.returns_right()
                              ? UINT64_MAX
                              : limits::kPairsPerRow.most * (uint64_t{looking.rows} + built_->rows() + 65536);
    if (const std::optional<Pairs> placed = pair_by_place(looking, columns, most)) return *placed;
    const bool is_filtered = join_.kind == Join::kInner || join_.kind == Join::kSemi;
    const std::optional<Pairs> reversed = join_.keys.empty() ? std::nullopt : pair_in_reverse(looking);
    Pairs pairs = reversed ? *reversed
                  : join_.keys.empty()
                      ? pair_all(looking, most)
                      : pair_by_keys(looking, *built_, keys_of(looking_side(), looking), is_filtered, most);
    add_columns(pairs, looking, columns);
    for (const Term* test : tests_of_pair(pairs.flow, pairs.built_row)) pairs.flow.add_clause(test);
    return pairs;
}

Flow JoinStep::match_pairs(Flow flow, std::span<const ColumnId> columns) const {
    Flow looking = engine_.materialize(flow, columns);
    Pairs pairs = pair(looking, columns);
    if (join_.kind == Join::kInner) return pairs.flow;
    const RowMarks marks{engine_.device.allocate_zeros<uint32_t>(looking.rows / 32 + 1)};
    engine_.sink(pairs.flow, {table_term(op<mark_row>, {pairs.looking_row}, {}, marks)});
    const Term* has_match = table_term(op<is_marked>, {looking.position()}, Shape::integers(0, 1), marks);
    if (!join_.returns_right()) return with_verdict(looking, has_match);

    Flow unmatched = looking;
    unmatched.add_clause(test_term(op<logical_not>, {has_match}));
    const std::array<Engine::Piece, 2> pieces{{{&pairs.flow, {pairs.looking_row, pairs.built_row}},
                                               {&unmatched, {looking.position(), literal_term(absent(null))}}}};
    Flow joined = engine_.flow_over(engine_.store(pieces));
    if (join_.kind == Join::kSingle && joined.rows > looking.rows)
        engine_.device.fail("a subquery returns more than one row");
    const Term* looking_row = Engine::column_of(joined, 0);
    for (size_t i = 0; i < columns.size(); ++i) joined.columns.set(columns[i], looking.stored->gather(i, looking_row));
    built_->add_columns(joined.columns, Engine::column_of(joined, 1));
    return joined;
}

Flow JoinStep::match_in_passes(Flow flow, std::span<const ColumnId> columns) const {
    engine_.settle(flow);
    const KeyTerms built_keys = keys_of(built_side_, *large_side_);
    const KeyTerms keys = keys_of(looking_side(), flow);
    // A pass needs room for its pairs too.
    const uint32_t width = std::max(pass_width(*large_side_, built_columns_, built_keys) / 2, 1U);
    Passes passes(engine_, node_.outputs);
    for (uint32_t first = 0; first < Passes::kShares; first += width) {
        engine_.device.begin_pass();
        JoinStep step(engine_, node_, built_side_);
        const BuiltSide& built =
            step.build_at_once(passes.rows_in(*large_side_, built_keys, first, width), built_columns_, built_keys);
        Flow looking = passes.rows_in(flow, keys, first, width);
        if (join_.kind == Join::kInner || join_.kind == Join::kSemi) built.filter(looking, keys);
        passes.keep(step.match_at_once(looking, columns));
        engine_.device.end_pass();
    }
    return passes.result();
}

Flow JoinStep::match(const Flow& flow, std::span<const ColumnId> columns) const {
    return large_side_ != nullptr ? match_in_passes(flow, columns) : match_at_once(flow, columns);
}

Flow JoinStep::match_at_once(const Flow& flow, std::span<const ColumnId> columns) const {
    if (tests_only_existence() && built_->is_exact())
        return join_.kind == Join::kSemi ? flow : with_verdict(flow, built_->may_match(keys_of(looking_side(), flow)));
    return built_->has_duplicates() ? match_pairs(flow, columns) : match_once(flow);
}

}  // namespace pg_gpu
