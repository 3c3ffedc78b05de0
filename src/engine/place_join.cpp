#include "src/engine/place_join.h"

#include "src/compiler/kinds/places/figures.h"
#include "src/compiler/kinds/places/predicates.h"
#include "src/engine/host_calls.h"
#include "src/engine/host_values.h"
#include "src/node_walk.h"

namespace pg_gpu {
namespace {

constexpr ColumnId kFigureRow = 1;

bool reads_only(const Node* expression, const QueryNode& side) {
    const auto is_foreign = [&](const Node* node) { return IsA(node, Var) && !side.has(as<Var>(node)->varattno); };
    return add_columns_of(nullptr, expression) != nullptr && !any_node(expression, is_foreign);
}

std::optional<Nearness> nearness_of(Engine& engine, const PlaceCondition& condition) {
    if (condition.reach == nullptr) return Nearness{Nearness::kInside};
    const std::optional<NullableDatum> reach = engine.constants.value_of(condition.reach);
    if (!reach || reach->isnull || !is_ordinary_reach(DatumGetFloat8(reach->value))) return std::nullopt;
    return Nearness{DatumGetFloat8(reach->value)};
}

void visit_cells(const Grid& grid, const Box& box, const auto& visit) {
    for (uint32_t row = grid.rows.of(box.least.y); row <= grid.rows.of(box.most.y); ++row) {
        for (uint32_t column = grid.columns.of(box.least.x); column <= grid.columns.of(box.most.x); ++column)
            visit(int64_t{row} * grid.columns.count + column);
    }
}

uint64_t cells_under(const Grid& grid, const Box& box) {
    return uint64_t{grid.rows.of(box.most.y) - grid.rows.of(box.least.y) + 1} *
           (grid.columns.of(box.most.x) - grid.columns.of(box.least.x) + 1);
}

}  // namespace

std::optional<PlaceCondition> PlaceCondition::of(const QueryNode& join, std::array<double, 2> rows, bool hides_rows) {
    const auto& work = std::get<QueryNode::Join>(join.work);
    if (!work.keys.empty()) return std::nullopt;
    for (const Node* clause : each(work.conditions)) {
        std::optional<PlaceTest> test = PlaceTest::of(clause);
        if (test && add_columns_of(nullptr, test->reach) == nullptr) {
            size_t side = reads_only(test->figure, *join.inputs[0]) ? 0 : 1;
            if (test->is_symmetric && rows.at(side) > rows.at(1 - side)) {
                std::swap(test->point, test->figure);
                side = 1 - side;
            }
            if (reads_only(test->figure, *join.inputs[side]) && reads_only(test->point, *join.inputs[1 - side]) &&
                limits::kJoinedFigures.allows(static_cast<size_t>(std::min(rows.at(side), 1e9))))
                return PlaceCondition{clause, test->point, test->figure, test->reach,
                                      side == 0 ? Side::kLeft : Side::kRight};
        }
        if (hides_rows) break;
    }
    return std::nullopt;
}

const PlaceIndex* PlaceIndex::of(Engine& engine, const PlaceCondition& condition, const Flow& figures) {
    const std::optional<Nearness> nearness = nearness_of(engine, condition);
    if (!nearness) return nullptr;
    const Term* stored = engine.term_of(condition.figure, figures);
    const Oid type = exprType(condition.figure);
    Downloads geometries(engine, figures,
                         {operation_term(op<of_any_size>, {stored}, stored->shape.with(Shape::integers(0, 0)))},
                         {&type, 1});
    HostColumns prepared(engine.device, BYTEAOID);
    Vector<std::pair<uint32_t, Box>> boxes;
    std::optional<uint32_t> srid;
    bool are_usual = true;
    geometries.for_each_row([&](uint32_t row) {
        const Value value = geometries.value(0, row);
        if (value.is_null() || !are_usual) return prepared.add_value(absent(null));
        const Geometry geometry(unpack<Bytes>(value));
        const Vector<uint64_t> figure = prepare_figure(geometry, *nearness);
        are_usual = geometry.type() != Geometry::kUnknown && (geometry.is_empty() || !figure.empty()) &&
                    geometry.srid() == srid.value_or(geometry.srid());
        srid = geometry.srid();
        if (figure.empty()) return prepared.add_value(absent(null));
        boxes.emplace_back(row, at_offset<Figure>(figure.data(), 0)->box);
        prepared.add_value(
            pack(Bytes{bytes_of_figure(figure).data(), static_cast<uint32_t>(bytes_of_figure(figure).size())}));
    });
    if (!are_usual || boxes.empty() || !engine.device.is_working()) return nullptr;
    auto* index = make<PlaceIndex>(engine, condition);
    index->grid_.srid = srid.value_or(0);
    index->figures_ = prepared.upload();
    index->list_cells(boxes);
    return index;
}

void PlaceIndex::list_cells(std::span<const std::pair<uint32_t, Box>> boxes) {
    for (const auto& [row, box] : boxes) {
        grid_.box.include(box.least);
        grid_.box.include(box.most);
    }
    const uint64_t most_entries = 16 * boxes.size() + 4096;
    for (uint32_t side = 1024;; side /= 2) {
        grid_.columns = steps_over(grid_.box.least.x, grid_.box.most.x, side);
        grid_.rows = steps_over(grid_.box.least.y, grid_.box.most.y, side);
        uint64_t entries = 0;
        for (const auto& [row, box] : boxes) entries += cells_under(grid_, box);
        if (entries <= most_entries) break;
    }
    HostColumns entries(engine_.device, std::array<Oid, 2>{INT8OID, INT8OID});
    for (const std::pair<uint32_t, Box>& figure : boxes) {
        visit_cells(grid_, figure.second, [&](int64_t cell) {
            entries.add_value(pack<int64_t>(figure.first));
            entries.add_value(pack(cell));
        });
    }
    const std::array columns{kFigureRow};
    Flow flow = engine_.flow_over(entries.upload(), columns);
    entries_ = make<BuiltSide>(engine_, flow, KeyTerms{{Engine::column_of(flow, 1), KeyForm::kInteger, false}}, columns,
                               BuiltSide::Purpose::kRows);
}

KeyTerms PlaceIndex::keys_of(const Flow& points) const {
    const Shape cells{{0, int64_t{grid_.rows.count} * grid_.columns.count}, {0, 0}, Shape::kAnyTag};
    return {{table_term(op<cell_of_point>, {engine_.term_of(condition_.point, points)}, cells, grid_),
             KeyForm::kInteger, false}};
}

const Term* PlaceIndex::figure_row(const Term* entry) const {
    ColumnTerms columns;
    entries_->add_columns(columns, entry);
    return columns[kFigureRow];
}

const Term* PlaceIndex::test(const Flow& pairs, const Term* figure_row) const {
    const Term* verdict = test_term(op<locate_in_listed_figure>,
                                    {engine_.term_of(condition_.point, pairs), figures_.gather(0, figure_row)});
    return engine_.asks_host ? decide_on_host(engine_, pairs, condition_.clause, verdict) : verdict;
}

}  // namespace pg_gpu
