// Compiling and running a flow's tests and sinks. storing.cpp has the rest of the class.
#include "src/engine/engine.h"

#include "src/compiler/limits.h"
#include "src/compiler/stored_sizes.h"
#include "src/engine/host_calls.h"
#include "src/node_walk.h"

extern "C" {
#include "common/pg_prng.h"
#include "nodes/makefuncs.h"
}

namespace pg_gpu {
namespace {

bool has_ordinals(const Program& program) {
    return std::ranges::count(std::span(program.instructions.in(&program), program.instructions.count), kOrdinal,
                              &Instruction::opcode) != 0;
}

bool may_be_plain(const Node* expression) {
    return PlainDecimals::may_apply(expression) || measures_string(expression);
}

}  // namespace

Engine::Engine(QueryDevice& query_device, QueryConstants& query_constants, const QueryPlan& query_plan, bool is_careful)
    : device(query_device),
      constants(query_constants),
      plan(query_plan),
      seed(pg_prng_uint64(&pg_global_prng_state)),
      hides_rows(query_plan.hides_rows),
      asks_host(is_careful) {}

const Term* Engine::plain_term(const Node* expression, const ColumnTerms& columns) {
    const Node* bare = without_relabeling(expression);
    if (IsA(bare, Var)) return columns[as<Var>(bare)->varattno];
    if (IsA(bare, Const)) return literal_term(as<Const>(bare));
    if (!may_be_plain(bare)) return nullptr;
    if (IsA(bare, FuncExpr)) {
        const FuncExpr* call = as<FuncExpr>(bare);
        const Term* value = plain_term(each(call->args).back(), columns);
        if (value == nullptr) return nullptr;
        return measures_string(bare) ? stored_size_term(call, value) : PlainDecimals::convert(call, value);
    }
    const Term* left = plain_term(each(as<OpExpr>(bare)->args)[0], columns);
    const Term* right = left != nullptr ? plain_term(each(as<OpExpr>(bare)->args)[1], columns) : nullptr;
    return right != nullptr ? plain_.apply(as<OpExpr>(bare), left, right) : nullptr;
}

const Term* Engine::term_of(const Node* expression, const Flow& flow) {
    const ColumnTerms& columns = flow.columns;
    if (const Term* plain = plain_term(expression, columns)) return plain;
    auto* term = make<Term>();
    const auto number_inputs = [&](const auto& self, const Node* node) -> Node* {
        const Term* input = IsA(node, Var) || may_be_plain(node) ? plain_term(node, columns) : nullptr;
        if (input == nullptr) return with_children(node, [&](const Node* child) { return self(self, child); });
        const auto* literal = std::get_if<Term::Literal>(&input->how);
        if (literal != nullptr && literal->node != nullptr && literal->node->consttype == exprType(node))
            return as<Node>(literal->node);
        term->inputs.push_back(input);
        return as<Node>(makeVar(INDEX_VAR, static_cast<AttrNumber>(term->inputs.size()), exprType(node),
                                exprTypmod(node), exprCollation(node), 0));
    };
    term->how = Term::Expression{constants.extract(number_inputs(number_inputs, expression))};
    if (term->inputs.size() > INT16_MAX) device.fail(limits::kOperations.refusal);
    term->shape = shape_of_type(exprType(expression));
    const TypeLayout layout = TypeLayout::of(exprType(expression));
    term->is_in_scratch = holds_bytes(layout.storage);
    const Term* value = layout.base_type == JSONBOID ? document_term(term) : term;
    return asks_host ? decide_on_host(*this, flow, expression, value) : value;
}

void Engine::require_decided(const StoredRows& stored, size_t column) {
    if (!stored.shapes[column].may_be_undecided()) return;
    Flow flow = flow_over(StoredRows{stored.rows, {stored.columns[column]}, {stored.shapes[column]}});
    sink(flow, {directive_term(kRequire, {}, {column_of(flow, 0)})});
}

bool Engine::allows_rows(uint64_t rows) {
    if (!limits::kQueryRows.allows(rows)) device.fail(limits::kQueryRows.refusal);
    return device.is_working();
}

Part Engine::part_of(const StoredRows& stored) {
    Vector<uint8_t> header(Segment::header_bytes(stored.columns.size()));
    std::ranges::transform(stored.columns, at_offset<Segment>(header.data(), 0)->columns(), PackedColumn::of);
    return {at_offset<Segment>(device.upload(header.data(), header.size()), 0), nullptr, 0, stored.rows};
}

Flow Engine::flow_over(std::span<const StoredRows> tables, std::span<const ColumnId> columns) {
    if (!limits::kStepColumns.allows(tables.front().columns.size())) device.fail(limits::kStepColumns.refusal);
    Vector<Part> parts;
    Vector<Shape> shapes = tables.front().shapes;
    for (const StoredRows& table : tables) {
        if (table.rows == 0) continue;
        for (size_t i = 0; i < shapes.size(); ++i) shapes[i] = shapes[i].with(table.shapes[i], parts.empty());
        parts.push_back(part_of(table));
    }
    Flow flow = flow_over_parts(parts);
    std::iota(std::begin(flow.tiles.columns.positions), std::end(flow.tiles.columns.positions), 0);
    for (uint32_t i = 0; i < columns.size(); ++i) flow.columns.set(columns[i], source_term(i, shapes[i], false));
    return flow;
}

Flow Engine::flow_over_parts(std::span<const Part> parts) {
    Vector<uint32_t> first_tiles;
    first_tiles.reserve(parts.size());
    uint64_t tiles = 0;
    uint64_t rows = 0;
    for (const Part& part : parts) {
        first_tiles.push_back(static_cast<uint32_t>(tiles));
        tiles += tiles_spanned(part.first_row, part.end_row);
        rows += part.end_row - part.first_row;
    }
    Flow flow;
    flow.rows = allows_rows(tiles * kTileRows) ? static_cast<uint32_t>(rows) : 0;
    flow.tiles = {device.upload(parts.data(), parts.size()),
                  device.upload(first_tiles.data(), first_tiles.size()),
                  static_cast<uint32_t>(parts.size()),
                  static_cast<uint32_t>(tiles),
                  {}};
    return flow;
}

Flow Engine::flow_over(const StoredRows& stored) {
    if (!limits::kStepColumns.allows(stored.columns.size())) device.fail(limits::kStepColumns.refusal);
    Flow flow;
    flow.stored = make<StoredRows>(stored);
    flow.rows = device.is_working() ? stored.rows : 0;
    flow.is_counted = true;
    if (flow.rows == 0) return flow;
    const Part part = part_of(stored);
    const uint32_t first_tile = 0;
    flow.tiles = {device.upload(&part, 1), device.upload(&first_tile, 1), 1, tiles_spanned(0, stored.rows), {}};
    std::iota(std::begin(flow.tiles.columns.positions), std::end(flow.tiles.columns.positions), 0);
    return flow;
}

Flow Engine::flow_over(uint64_t rows) {
    StoredRows none;
    none.rows = allows_rows(rows) ? rows : 0;
    return flow_over(none);
}

Flow Engine::flow_over(const StoredRows& stored, std::span<const ColumnId> columns) {
    Flow flow = flow_over(stored);
    for (uint32_t i = 0; i < columns.size(); ++i) flow.columns.set(columns[i], column_of(flow, i));
    return flow;
}

const uint64_t* Engine::sum_prefixes(uint32_t* counts, uint32_t size) {
    CountArray array{counts, size, nullptr, device.counters()};
    array.block_totals = device.allocate<uint64_t>(array.blocks());
    device.launch(SumBlocksTask{array}, array.blocks() - 1);
    device.launch(ScanBlocksTask{array}, array.blocks());
    return array.total;
}

StoredRows Engine::sum_prefixes(Flow& flow, const Term* count, uint32_t& total) {
    settle(flow);
    StoredRows sums{flow.rows + 1, {}, {}};
    auto* counts = device.allocate<uint32_t>(sums.rows, QueryDevice::Use::kRows);
    sums.add_numbers(counts, UINT32_MAX);
    sink(flow, {directive_term(kRequire, {}, {count}),
                table_term(op<store_cell>, {count, flow.ordinal()}, {}, sums.columns[0])});
    const uint64_t sum = device.read(sum_prefixes(counts, flow.rows));
    total = allows_rows(sum) ? static_cast<uint32_t>(sum) : 0;
    sums.shapes[0] = Shape::integers(0, total);
    return sums;
}

void Engine::interpret(const Flow& flow, CompiledTerms compiled, EvaluateTask task) {
    if (compiled.program == nullptr) return device.fail(compiled.refusal);
    task.tiles = flow.tiles;
    task.program =
        at_offset<Program>(device.upload(at_offset<uint8_t>(compiled.program, 0), compiled.program->size), 0);
    compiled.program->for_each_load([&](uint32_t column) {
        task.expanded.add(column, flow.expanded.longest * ((flow.expanded.columns >> column) & 1));
    });
    task.query.candidates = flow.selected;
    task.query.is_undecided = device.undecided_flag();
    const Program header = compiled.program->for_strings_of(longest_string);
    if (!device.is_host() || header.is_costly)
        task.query.slice_shift = slice_shift_for(header, task.tile_count(), device.workers());
    device.interpret(task, header);
}

// Each kernel narrows the bitmap that the one before has left. That of an earlier run stays as it is, since a copy of
// the flow may still use it.
void Engine::run_tests(Flow& flow, RowBitmaps& bitmaps) {
    const size_t words = size_t{flow.tiles.count} * kTileWords;
    bitmaps.selected = device.allocate<uint32_t>(words);
    const bool selects = flow.has_dead_rows || !flow.range_tests.empty();
    if (selects || !flow.clauses.empty()) bitmaps.undecided = device.allocate<uint32_t>(words);
    if (selects) {
        const Program* program = compile_clauses(flow.range_tests, {}, false, {}).program;
        if (program == nullptr) return device.fail(limits::kRangeTests.refusal);
        const uint8_t* uploaded = device.upload(at_offset<uint8_t>(program, 0), program->size);
        device.launch(SelectTask{flow.tiles, at_offset<Program>(uploaded, 0), bitmaps}, flow.tiles.count);
        flow.selected = bitmaps.selected;
    }
    std::ranges::stable_sort(flow.code_tests, {}, [](const auto& test) { return test.first; });
    for (size_t first = 0; first < flow.code_tests.size() || (flow.selected == nullptr && flow.clauses.empty());
         first += TestCodesTask::kMostTests) {
        TestCodesTask task{flow.tiles, flow.selected, bitmaps.selected, 0, {}};
        for (size_t i = first; i < flow.code_tests.size() && task.test_count < TestCodesTask::kMostTests; ++i)
            task.tests[task.test_count++] = flow.code_tests[i].second;
        device.launch(task, flow.tiles.count);
        flow.selected = bitmaps.selected;
        if (!device.is_working()) return;
    }
    if (flow.clauses.empty()) return;
    EvaluateTask task{};
    task.bitmaps = bitmaps;
    task.query.starts_undecided = selects;
    interpret(flow, compile_clauses({}, flow.clauses, hides_rows, constants.all()), task);
}

// It also fails the query if a selected row is among the undecided ones, which may be null.
TileCounts Engine::count_tiles(RowBitmaps bitmaps, uint32_t tiles) {
    const CountTilesTask task{bitmaps, tiles, device.allocate<uint32_t>(tiles + 1), device.counters(),
                              device.undecided_flag()};
    device.launch(task, divide_up(tiles, 4U));
    return {task.counts, task.total, false};
}

void Engine::count_tiles(Flow& flow, uint32_t* undecided_rows) {
    flow.counts =
        make<TileCounts>(count_tiles({const_cast<uint32_t*>(flow.selected), undecided_rows}, flow.tiles.count));
}

const uint64_t* Engine::count_marks(RowMarks marks, uint32_t tiles) {
    return count_tiles({marks.words, nullptr}, tiles).total;
}

void Engine::narrow(Flow& flow) {
    if (!device.is_working()) flow.rows = 0;
    if (flow.has_tests() && flow.rows > 0) {
        RowBitmaps bitmaps{};
        run_tests(flow, bitmaps);
        flow.select(bitmaps.selected);
        if (flow.tests_undecided_column || !flow.clauses.empty()) count_tiles(flow, bitmaps.undecided);
    }
    flow.has_dead_rows = flow.tests_undecided_column = false;
    flow.range_tests.clear();
    flow.code_tests.clear();
    flow.clauses.clear();
}

void Engine::settle(Flow& flow) {
    narrow(flow);
    if (std::exchange(flow.is_counted, true) || flow.rows == 0 || flow.selected == nullptr) return;
    if (flow.counts == nullptr) count_tiles(flow, nullptr);
    flow.rows = static_cast<uint32_t>(device.read(flow.counts->total));
}

// Returns null if a row's position is its ordinal.
const uint32_t* Engine::first_ordinals(Flow& flow) {
    if (flow.selected == nullptr && flow.stored != nullptr) return nullptr;
    // A table's segments do not fill their last tiles.
    if (RowBitmaps all{}; flow.selected == nullptr) run_tests(flow, all);
    if (flow.counts == nullptr) count_tiles(flow, nullptr);
    if (!std::exchange(flow.counts->are_summed, true)) sum_prefixes(flow.counts->counts, flow.tiles.count);
    return flow.counts->counts;
}

void Engine::sink(Flow& flow, const Terms& effects, const uint64_t* is_in_vain) {
    QueryPass pass{};
    pass.is_in_vain = is_in_vain;
    run_sink(flow, effects, pass);
}

void Engine::sink_except(Flow& flow, const uint32_t* excluded, const Terms& effects) {
    QueryPass pass{};
    pass.excluded = excluded;
    run_sink(flow, effects, pass);
}

void Engine::sink_sample(Flow& flow, TileSample sample, const Terms& effects) {
    QueryPass pass{};
    pass.sample = sample;
    run_sink(flow, effects, pass);
}

void Engine::run_sink(Flow& flow, const Terms& effects, QueryPass pass) {
    constexpr size_t kEffectsInProgram = 16;
    narrow(flow);
    for (size_t first = 0; first < effects.size() && flow.rows > 0 && device.is_working(); first += kEffectsInProgram) {
        const std::span some = std::span(effects).subspan(first, std::min(kEffectsInProgram, effects.size() - first));
        const CompiledTerms compiled = compile_sink({some.begin(), some.end()}, constants.all());
        EvaluateTask task{};
        task.query = pass;
        task.query.is_sink = true;
        if (compiled.program != nullptr && has_ordinals(*compiled.program))
            task.query.first_ordinals = first_ordinals(flow);
        interpret(flow, compiled, task);
    }
}

}  // namespace pg_gpu
