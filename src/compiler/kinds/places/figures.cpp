#include "src/compiler/kinds/places/figures.h"

namespace pg_gpu {
namespace {

class Bander {
public:
    // `room` is how far above and below it an edge matters.
    Bander(std::span<const Edge> edges, double room) : edges_(edges), room_(room) {}

    // As many as leave each edge in few of them.
    [[nodiscard]] Steps choose_bands(const Box& box) const {
        constexpr size_t kBandsForEdge = 8;
        constexpr size_t kMostEntries = 100000;
        const size_t most = std::min(kBandsForEdge * edges_.size(), std::max(kMostEntries, edges_.size()));
        for (auto count = static_cast<uint32_t>(std::bit_ceil(2 * edges_.size()));; count /= 2) {
            const Steps bands = steps_over(box.least.y, box.most.y, count);
            size_t entries = 0;
            for (const Edge& edge : edges_) entries += end_of(edge, bands) - first_of(edge, bands);
            if (entries <= most) return bands;
        }
    }

    [[nodiscard]] Vector<uint64_t> finish(const Figure& header) const {
        const Steps& bands = header.bands;
        Vector<uint32_t> firsts(bands.count + 1);
        for (const Edge& edge : edges_) {
            for (uint32_t band = first_of(edge, bands); band < end_of(edge, bands); ++band) ++firsts[band + 1];
        }
        std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
        Vector<uint64_t> words((header.edges_offset() + firsts.back() * sizeof(Edge)) / sizeof(uint64_t));
        new (words.data()) Figure(header);
        std::ranges::copy(firsts, at_offset<uint32_t>(words.data(), sizeof(Figure)));
        for (const Edge& edge : edges_) {
            for (uint32_t band = first_of(edge, bands); band < end_of(edge, bands); ++band)
                at_offset<Edge>(words.data(), header.edges_offset())[firsts[band]++] = edge;
        }
        return words;
    }

private:
    [[nodiscard]] uint32_t first_of(const Edge& edge, const Steps& bands) const {
        return bands.of(std::min(edge.from.y, edge.to.y) - room_);
    }
    [[nodiscard]] uint32_t end_of(const Edge& edge, const Steps& bands) const {
        return bands.of(std::max(edge.from.y, edge.to.y) + room_) + 1;
    }

    std::span<const Edge> edges_;
    double room_;
};

// For a figure of few edges, or of very many, they would cost more to make than they save.
Steps choose_columns(const Box& box, const Steps& bands, size_t edges) {
    constexpr size_t kFewestEdges = 200;
    constexpr uint32_t kMostCells = 32768;
    return steps_over(box.least.x, box.most.x,
                      edges < kFewestEdges ? 1 : std::clamp(kMostCells / bands.count, 1U, 256U));
}

// A point in the middle of a run of cells that no edge comes within `room` of answers for the run.
void fill_cells(Figure& figure, uint32_t band, double room) {
    const Steps& columns = figure.columns;
    const std::span cells(at_offset<Figure::Cell>(&figure, figure.cells_offset()) + size_t{band} * columns.count,
                          columns.count);
    for (uint32_t i = figure.firsts()[band]; i < figure.firsts()[band + 1]; ++i) {
        const auto [from, to, ring, shell] = figure.edges()[i];
        const bool is_too_short = from.y != to.y && !Locator::is_long_enough(from, to);
        const uint32_t first = is_too_short ? 0 : columns.of(std::min(from.x, to.x) - room);
        const uint32_t last = is_too_short ? columns.count - 1 : columns.of(std::max(from.x, to.x) + room);
        std::fill(&cells[first], &cells[last] + 1, Figure::kNearEdge);
    }
    for (auto start = cells.begin(); start != cells.end();) {
        const auto end = std::find(start, cells.end(), Figure::kNearEdge);
        const auto column = static_cast<uint32_t>(start - cells.begin());
        const Point middle{columns.middle_of(column), figure.bands.middle_of(band)};
        const bool is_in_cell = start != end && columns.of(middle.x) == column && figure.bands.of(middle.y) == band;
        const Maybe<bool> verdict = is_in_cell ? figure.locate(middle, band) : undecided;
        std::fill(start, end,
                  !verdict.is_present() ? Figure::kNearEdge
                  : verdict.value       ? Figure::kInside
                                        : Figure::kOutside);
        start = std::find(end, cells.end(), Figure::kOutside);
    }
}

}  // namespace

Vector<uint64_t> prepare_figure(const Geometry& geometry, Nearness nearness) {
    if (geometry.type() == Geometry::kUnknown || geometry.is_geodetic() || geometry.is_empty() ||
        (!nearness.measures() && !geometry.is_areal()))
        return {};
    Vector<Edge> edges;
    Box box;
    Effort effort;
    const bool is_usual = geometry.for_each_edge(effort, [&](const Edge& edge) {
        edges.push_back(edge);
        box.include(edge.from);
        box.include(edge.to);
    });
    if (!is_usual) return {};
    const double reach = std::max(nearness.reach, 0.0);
    const double size = std::max({-box.least.x, -box.least.y, box.most.x, box.most.y}) + reach;
    const double room = reach + 0x1p-22 * size + 1e-30;
    box = {{box.least.x - room, box.least.y - room}, {box.most.x + room, box.most.y + room}};
    const Bander bander(edges, nearness.measures() ? room : 0);
    const Steps bands = bander.choose_bands(box);
    Vector<uint64_t> words = bander.finish(
        {nearness, box, bands, choose_columns(box, bands, edges.size()), geometry.srid(), geometry.is_areal()});
    for (uint32_t band = 0; band < bands.count; ++band) fill_cells(*at_offset<Figure>(words.data(), 0), band, room);
    return words;
}

}  // namespace pg_gpu
