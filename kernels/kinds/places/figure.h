// A geometry that many points are tested against, as the backend prepares it; and a grid of such geometries, for a
// join.
#pragma once

#include "kernels/kinds/places/plane.h"

namespace pg_gpu {

// Cuts a range into equal steps. The step never decreases with the value, on the host or the device.
struct Steps {
    double start;
    double scale;
    uint32_t count;

    [[nodiscard]] PORTABLE uint32_t of(double value) const {
        return static_cast<uint32_t>(lesser(greater((value - start) * scale, 0.0), count - 1.0));
    }
    [[nodiscard]] PORTABLE double middle_of(uint32_t step) const { return start + (step + 0.5) / scale; }
};

// Its height is cut into bands, and each lists the edges that matter to a point in it. A band is cut into cells, and
// one that no edge comes near has the same answer throughout.
// Followed by where each band's edges start, by the cells, and by the edges.
struct Figure {
    enum Cell : uint8_t { kOutside, kInside, kNearEdge };

    Nearness nearness;
    Box box;  // of all the points that may be in reach, with room for rounding to floats
    Steps bands;
    Steps columns;
    uint32_t srid;
    bool is_areal;

    [[nodiscard]] PORTABLE const uint32_t* firsts() const { return at_offset<uint32_t>(this, sizeof(Figure)); }
    [[nodiscard]] PORTABLE size_t cells_offset() const { return sizeof(Figure) + 4 * (size_t{bands.count} + 1); }
    [[nodiscard]] PORTABLE size_t edges_offset() const {
        return align_up<size_t>(cells_offset() + size_t{bands.count} * columns.count, 8);
    }
    [[nodiscard]] PORTABLE const Edge* edges() const { return at_offset<Edge>(this, edges_offset()); }

    [[nodiscard]] PORTABLE Maybe<bool> locate(Point point, uint32_t band) const {
        Locator locator(point, nearness, is_areal);
        const uint32_t end = firsts()[band + 1];
        for (uint32_t i = firsts()[band]; i < end; ++i) locator.add(edges()[i]);
        return locator.verdict();
    }
};

PORTABLE Maybe<bool> locate_in_figure(Long<> subject, Table<Figure> table, Effort effort = {}) {
    const Figure& figure = *table.data;
    const Geometry geometry(subject.contents);
    if (geometry.type() == Geometry::kUnknown || geometry.srid() != figure.srid) return undecided;
    if (geometry.is_empty()) return false;
    if (geometry.type() != Geometry::kPoint) {
        const Maybe<Box> box = figure.nearness.measures() ? undecided : index_box(geometry);
        return box.is_present() && !box.value.overlaps(figure.box) ? Maybe<bool>(false) : undecided;
    }
    const Point point = geometry.point();
    if (!point.is_ordinary()) return undecided;
    if (!figure.box.overlaps({point, point})) return false;
    const uint32_t band = figure.bands.of(point.y);
    const auto* cells = at_offset<Figure::Cell>(&figure, figure.cells_offset());
    const Figure::Cell cell = cells[band * figure.columns.count + figure.columns.of(point.x)];
    if (cell != Figure::kNearEdge) return cell == Figure::kInside;
    return effort.spend(figure.firsts()[band + 1] - figure.firsts()[band]) ? figure.locate(point, band) : undecided;
}

PORTABLE Maybe<bool> locate_in_listed_figure(Long<> subject, Bytes figure, Effort effort = {}) {
    return locate_in_figure(subject, {at_offset<Figure>(figure.data, 0)}, effort);
}

struct Grid {
    Box box;
    Steps columns;
    Steps rows;
    uint32_t srid;
};

// NULL for a point that is in no cell, or is empty.
PORTABLE Maybe<int64_t> cell_of_point(Bytes subject, Table<Grid> table) {
    const Grid& grid = *table.data;
    const Geometry geometry(subject);
    if (geometry.type() != Geometry::kPoint || geometry.srid() != grid.srid) return undecided;
    if (geometry.is_empty()) return null;
    const Point point = geometry.point();
    if (!point.is_ordinary()) return undecided;
    if (!grid.box.overlaps({point, point})) return null;
    return int64_t{grid.rows.of(point.y)} * grid.columns.count + grid.columns.of(point.x);
}

}  // namespace pg_gpu
