#include "src/engine/runner.h"

#include "src/engine/expand_step.h"
#include "src/engine/group_cells.h"
#include "src/engine/group_step.h"
#include "src/engine/host_calls.h"
#include "src/engine/host_step.h"
#include "src/engine/limit_step.h"
#include "src/engine/sort_step.h"
#include "src/engine/window_step.h"
#include "src/node_walk.h"
#include "src/runtime/settings.h"

extern "C" {
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
}

namespace pg_gpu {
namespace {

using Join = QueryNode::Join;

// Every later clause finds a row's matches again, so a flow of many joins is better stored.
bool is_too_long(const Flow& flow, std::span<const ColumnId> columns) {
    constexpr size_t kMostTerms = 160;
    Terms seen = flow.columns.of(columns);
    for (size_t i = 0; i < seen.size() && seen.size() <= kMostTerms; ++i)
        seen.insert(seen.end(), seen[i]->inputs.begin(), seen[i]->inputs.end());
    return seen.size() > kMostTerms || flow.clauses.size() > 16;
}

}  // namespace

Flow Runner::run(const QueryNode& node, Filters filters, const WantedRows& wanted) {
    check_stack_depth();
    const Instant start = Clock::now();
    const size_t earlier_bytes = engine_.device.allocated_bytes();
    wanted_ = wanted;
    Flow flow = std::visit([&](const auto& work) { return this->run(node, work, filters); }, node.work);
    for (const JoinKeyFilter& filter : filters) filter.built->filter(flow, filter.join->keys_of(filter.side, flow));
    if (&node != plan_.root && is_too_long(flow, node.outputs)) flow = engine_.materialize(flow, node.outputs);
    if (statistics_.empty()) return flow;
    engine_.settle(flow);
    engine_.device.flush();
    statistics_[node.number] = {engine_.device.is_working(), flow.rows, Clock::now() - start,
                                engine_.device.allocated_bytes() - earlier_bytes};
    return flow;
}

Runner::Filters Runner::take_for(const QueryNode& node, Filters& filters) {
    Filters taken;
    std::erase_if(filters, [&](const JoinKeyFilter& filter) {
        int column = -1;
        while ((column = bms_next_member(filter.columns, column)) >= 0 && node.has(column)) {
        }
        if (filter.columns == nullptr || column >= 0) return false;
        taken.push_back(filter);
        return true;
    });
    return taken;
}

// Only a test of bare columns is moved. It can meet no error, and so tells nothing of rows that a policy hides.
Runner::JoinKeyFilter Runner::filter_of(const JoinStep& step, const Join& join, Side side, const BuiltSide& built) {
    Bitmapset* columns = nullptr;
    for (const QueryNode::JoinKey& key : join.keys) {
        const Node* expression = without_relabeling(side == Side::kLeft ? key.left : key.right);
        const Ordering& ordering = *comparison_of(key.equality).ordering;
        if (!IsA(expression, Var) ||
            (side == Side::kLeft ? ordering.left : ordering.right).given == Given::kSessionZone)
            return {&step, side, &built, nullptr};
        columns = add_columns_of(columns, expression);
    }
    return {&step, side, &built, columns};
}

Flow Runner::no_rows(const QueryNode& node) {
    Flow flow = engine_.flow_over(0);
    for (const ColumnId column : node.outputs) flow.columns.set(column, literal_term(absent(null)));
    return flow;
}

Flow Runner::run(const QueryNode& /*node*/, const QueryNode::Scan& scan, Filters& /*filters*/) {
    return tables_.scan(scan);
}

Flow Runner::run(const QueryNode& node, const QueryNode::HostRows& host, Filters& /*filters*/) {
    Vector<int> positions;
    for (const ColumnId column : node.outputs)
        positions.push_back(static_cast<int>(std::ranges::find(host.columns, column) - host.columns.begin()));
    return engine_.flow_over(read_host_rows(engine_, each<PlanState>(node_.custom_ps)[host.child], positions),
                             node.outputs);
}

Flow Runner::run(const QueryNode& /*node*/, const QueryNode::Shared& shared, Filters& /*filters*/) {
    const QueryNode& tree = *plan_.shared_trees[shared.tree];
    if (shared_[shared.tree] == nullptr) {
        Flow flow = run(tree, {});
        shared_[shared.tree] = make<StoredRows>(engine_.store(flow, flow.columns.of(tree.outputs)));
    }
    Flow flow = engine_.flow_over(*shared_[shared.tree]);
    for (size_t i = 0; i < shared.columns.size(); ++i)
        flow.columns.set(shared.columns[i], Engine::column_of(flow, std::ranges::find(tree.outputs, shared.sources[i]) -
                                                                        tree.outputs.begin()));
    return flow;
}

Flow Runner::run(const QueryNode& node, const QueryNode::Bind& bind, Filters& filters) {
    const QueryNode& input = *node.inputs[0];
    Flow unbound = run(input, take_for(input, filters));
    Flow flow = engine_.materialize(unbound, input.outputs);
    KeyTerms keys;
    Terms terms{nullptr};
    for (const Node* argument : each(bind.arguments)) {
        terms.push_back(engine_.term_of(argument, flow));
        keys.push_back(identity_key(terms.back(), exprType(argument)));
    }
    Groups groups(engine_, flow, keys, flow.rows);
    flow.columns.set(bind.number, terms[0] = groups.cell);
    bindings_.emplace_back(bind.number, engine_.store(groups.firsts, terms));
    return flow;
}

Flow Runner::run(const QueryNode& /*node*/, const QueryNode::Bindings& bindings, Filters& /*filters*/) {
    const auto found = std::ranges::find(bindings_, bindings.of, [](const auto& entry) { return entry.first; });
    if (found == bindings_.end()) elog(ERROR, "pg_gpu: a subquery runs before its arguments are known");
    Vector<ColumnId> columns{bindings.number};
    columns.insert(columns.end(), bindings.arguments.begin(), bindings.arguments.end());
    return engine_.flow_over(found->second, columns);
}

Flow Runner::run(const QueryNode& node, const QueryNode::Filter& filter, Filters& filters) {
    const QueryNode& input = *node.inputs[0];
    const auto* window = std::get_if<QueryNode::Window>(&input.work);
    Flow flow = run(input, take_for(input, filters),
                    window != nullptr ? WantedRows::by(engine_, filter, *window) : WantedRows{});
    for (const Node* clause : each(filter.clauses)) flow.add_clause(engine_.term_of(clause, flow));
    return flow;
}

Flow Runner::run(const QueryNode& node, const QueryNode::Project& project, Filters& filters) {
    Flow flow = run(*node.inputs[0], take_for(*node.inputs[0], filters));
    for (const QueryNode::Computed& computed : project.columns)
        flow.columns.set(computed.column, engine_.term_of(computed.expression, flow));
    return flow;
}

Flow Runner::run(const QueryNode& node, const QueryNode::HostCall& call, Filters& filters) {
    Flow flow = run(*node.inputs[0], take_for(*node.inputs[0], filters));
    const Term* guard = call.guard != nullptr ? engine_.term_of(call.guard, flow) : nullptr;
    const Term* result = call.is_zone ? zones_on_host(engine_, flow, call.expression)
                                      : call_on_host(engine_, flow, call.expression, guard);
    flow.columns.set(call.column, result);
    return flow;
}

Flow Runner::run(const QueryNode& node, const QueryNode::Expand& expand, Filters& filters) {
    const QueryNode& input = *node.inputs[0];
    return expand_rows(engine_, run(input, take_for(input, filters)), expand, input.outputs);
}

Flow Runner::run(const QueryNode& node, const QueryNode::Window& window, Filters& /*filters*/) {
    const QueryNode& input = *node.inputs[0];
    // A limit's count is not the window's, which needs the rows after it too.
    const bool is_ranked = wanted_.order != nullptr && std::holds_alternative<QueryNode::Sort>(input.work);
    return window_rows(engine_, run(input, {}, is_ranked ? WantedRows(wanted_) : WantedRows{}), window, input.outputs);
}

// The side that is expected to be smaller is built, and its keys filter the other.
Flow Runner::run_inner_join(const QueryNode& node, const Join& join, Filters& filters) {
    const bool builds_left = join.is_dependent || node.inputs[0]->rows < node.inputs[1]->rows;
    const QueryNode& small = *node.inputs[builds_left ? 0 : 1];
    const QueryNode& large = *node.inputs[builds_left ? 1 : 0];
    JoinStep step(engine_, node, builds_left ? Side::kLeft : Side::kRight);
    const BuiltSide& built = step.build(run(small, take_for(small, filters)), small.outputs);
    if (built.rows() == 0 && may_skip()) return no_rows(node);
    Filters of_large = take_for(large, filters);
    of_large.push_back(filter_of(step, join, step.looking_side(), built));
    return step.match(run(large, of_large), large.outputs);
}

// The value of a subquery that is the same for every row becomes a constant, which programs test far faster.
bool Runner::add_as_constants(Flow& flow, Flow& single, std::span<const ColumnId> columns) {
    engine_.settle(single);
    if (single.rows != 1) return false;
    Vector<TypeLayout> layouts;
    for (const ColumnId column : columns) layouts.push_back(TypeLayout::of(exprType(plan_.origin_of(column))));
    const StoredRows values = engine_.download(single, single.columns.of(columns), layouts);
    if (values.rows == 0 ||
        std::ranges::any_of(values.columns, [](const Column& column) { return column[0].is_undecided(); }))
        return false;
    for (size_t i = 0; i < columns.size(); ++i) {
        const Node* origin = plan_.origin_of(columns[i]);
        const Value value = values.columns[i][0];
        Const* constant = makeNullConst(exprType(origin), exprTypmod(origin), exprCollation(origin));
        constant->constisnull = value.is_null();
        constant->constvalue = value.is_null() ? 0 : datum_of_operand(value, layouts[i]);
        flow.columns.set(columns[i], literal_term(constant));
    }
    return true;
}

// Except for an inner join, the right side is the one that is built. A left side that is much smaller runs first, and
// filters it.
Flow Runner::run(const QueryNode& node, const Join& join, Filters& filters) {
    if (join.kind == Join::kInner) return run_inner_join(node, join, filters);
    const QueryNode& left = *node.inputs[0];
    const QueryNode& right = *node.inputs[1];
    JoinStep step(engine_, node, Side::kRight);
    Filters of_left = take_for(left, filters);
    if (!join.is_dependent && !join.keys.empty() && right.rows <= 2 * left.rows) {
        const BuiltSide& built = step.build(run(right, {}), right.outputs);
        if (join.kind == Join::kSemi && built.rows() == 0 && may_skip()) return no_rows(node);
        if (join.kind == Join::kSemi) of_left.push_back(filter_of(step, join, Side::kLeft, built));
        return step.match(run(left, of_left), left.outputs);
    }
    Flow looking = run(left, of_left);
    Filters of_right;
    if (!join.is_dependent && !join.keys.empty()) {
        const auto* keys = make<BuiltSide>(engine_, looking, step.keys_of(Side::kLeft, looking), left.outputs,
                                           BuiltSide::Purpose::kFilter);
        looking = keys->flow();
        of_right.push_back(filter_of(step, join, Side::kRight, *keys));
    }
    if (looking.is_counted && looking.rows == 0 && may_skip()) return no_rows(node);
    Flow other = run(right, of_right);
    if (join.kind == Join::kSingle && join.keys.empty() && join.conditions == NIL &&
        add_as_constants(looking, other, right.outputs))
        return looking;
    const BuiltSide& built = step.build(other, right.outputs);
    if (join.kind == Join::kSemi) built.filter(looking, step.keys_of(Side::kLeft, looking));
    return step.match(looking, left.outputs);
}

// A filter may go below a grouping if it drops whole groups: if it reads only keys.
Flow Runner::run(const QueryNode& node, const QueryNode::Group& group, Filters& filters) {
    const QueryNode& input = *node.inputs[0];
    QueryNode keys{};
    for (const QueryNode::GroupKey& key : group.keys) {
        if (IsA(key.expression, Var)) keys.outputs.push_back(as<Var>(key.expression)->varattno);
    }
    std::ranges::sort(keys.outputs);
    const WantedRows wanted =
        group.aggregates.empty() && !group.keys.empty() ? WantedRows{1, group.keys} : WantedRows{};
    return group_rows(engine_, run(input, take_for(keys, filters), wanted), node);
}

Flow Runner::run(const QueryNode& node, const QueryNode::Sort& sort, Filters& /*filters*/) {
    const WantedRows wanted = wanted_;
    return sort_rows(engine_, run(*node.inputs[0], {}), sort, node.outputs, wanted);
}

Flow Runner::run(const QueryNode& node, const QueryNode::Limit& limit, Filters& /*filters*/) {
    const QueryNode& input = *node.inputs[0];
    const KeptRows kept = KeptRows::of(engine_, limit);
    WantedRows wanted{limit.ties.empty() ? kept.end : UINT64_MAX};
    if (limit.binding != nullptr) wanted.groups.push_back({limit.binding, kNumberEquality});
    const Flow flow = run(input, {}, wanted);
    return limit.binding != nullptr || !limit.ties.empty() ? limit_runs(engine_, flow, limit, kept, input.outputs)
                                                           : limit_rows(engine_, flow, kept, node.outputs);
}

Flow Runner::run(const QueryNode& node, const QueryNode::Append& append, Filters& /*filters*/) {
    Vector<Engine::Piece> pieces;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
        Engine::Piece& piece = pieces.emplace_back(Engine::Piece{make<Flow>(run(*node.inputs[i], {})), {}});
        for (const Node* source : each(append.sources[i])) piece.terms.push_back(engine_.term_of(source, *piece.flow));
    }
    return engine_.flow_over(engine_.store(pieces), append.columns);
}

}  // namespace pg_gpu
