// Where a point is, relative to a geometry in the plane.
//
// A point that is on a boundary, or within rounding of it or of a distance, is undecided. So containing, covering and
// intersecting are one test.
#pragma once

#include "kernels/kinds/places/geometry.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

struct Box {
    Point least{HUGE_VAL, HUGE_VAL};
    Point most{-HUGE_VAL, -HUGE_VAL};

    PORTABLE void include(Point point) {
        least = {lesser(least.x, point.x), lesser(least.y, point.y)};
        most = {greater(most.x, point.x), greater(most.y, point.y)};
    }
    [[nodiscard]] PORTABLE bool is_ordinary() const { return least.is_ordinary() && most.is_ordinary(); }
    [[nodiscard]] PORTABLE bool overlaps(const Box& other) const {
        return least.x <= other.most.x && other.least.x <= most.x && least.y <= other.most.y && other.least.y <= most.y;
    }
};

PORTABLE Box stored_box(const Geometry& geometry) {
    return {{geometry.box(0), geometry.box(2)}, {geometry.box(1), geometry.box(3)}};
}

// The nearest float that is not below it.
PORTABLE double float_at_least(double value) {
    const auto near = static_cast<float>(value);
    if (near >= value) return near;
    return near == 0 ? 0x1p-149F : bits_as<float>(bits_as<int32_t>(near) + (near > 0 ? 1 : -1));
}

// The box of floats that && compares. NULL for an empty value. Only points and short lines are stored without one.
PORTABLE Maybe<Box> index_box(const Geometry& geometry) {
    if (geometry.type() == Geometry::kUnknown || geometry.is_geodetic()) return undecided;
    if (geometry.has_box()) return stored_box(geometry).is_ordinary() ? Maybe<Box>(stored_box(geometry)) : undecided;
    if (geometry.is_empty()) return null;
    Box box;
    Effort effort;
    const bool is_known = !geometry.is_areal() && geometry.for_each_edge(effort, [&](const Edge& edge) {
        box.include(edge.from);
        box.include(edge.to);
    });
    if (!is_known) return undecided;
    return Box{{-float_at_least(-box.least.x), -float_at_least(-box.least.y)},
               {float_at_least(box.most.x), float_at_least(box.most.y)}};
}

PORTABLE Maybe<bool> boxes_overlap(Long<> a, Long<> b) {
    const Maybe<Box> first = index_box(Geometry(a.contents));
    const Maybe<Box> second = index_box(Geometry(b.contents));
    if (first.state == undecided || second.state == undecided) return undecided;
    return first.is_present() && second.is_present() && first.value.overlaps(second.value);
}

// What a point must be to a geometry.
struct Nearness {
    static constexpr double kInside = -1;

    double reach;  // the greatest distance, or kInside

    [[nodiscard]] PORTABLE bool measures() const { return reach != kInside; }
    // How far rounding may move a distance, here or in PostGIS.
    [[nodiscard]] PORTABLE double slack(Point a, Point b) const {
        return 1e-13 * (fabs(a.x) + fabs(a.y) + fabs(b.x) + fabs(b.y) + fabs(reach)) + 1e-100;
    }
};

// Takes the edges of a geometry in their order. Those that are out of the point's reach in y may be left out.
class Locator {
public:
    PORTABLE Locator(Point point, Nearness nearness, bool is_areal)
        : point_(point), nearness_(nearness), is_areal_(is_areal) {}

    PORTABLE void add(const Edge& edge) {
        if (edge.ring != ring_) end_ring();
        if (edge.shell != shell_) end_polygon();
        ring_ = edge.ring;
        shell_ = edge.shell;
        if (is_areal_) count_crossing(edge.from, edge.to);
        if (nearness_.measures()) ring_is_near_ = greater(ring_is_near_, nearness_of(edge.from, edge.to));
    }

    // Some versions of PostGIS pass over an edge that is shorter than 1e-12.
    PORTABLE static bool is_long_enough(Point a, Point b) { return fabs(b.x - a.x) + fabs(b.y - a.y) > 1e-11; }

    PORTABLE Maybe<bool> verdict() {
        end_ring();
        end_polygon();
        if (!is_sure_ || found_ == kPerhaps) return undecided;
        return found_ == kYes;
    }

private:
    enum Answer : uint8_t { kNo, kPerhaps, kYes };

    PORTABLE void count_crossing(Point a, Point b) {
        if (point_.y < lesser(a.y, b.y) || point_.y > greater(a.y, b.y)) return;
        if (a.y == b.y) {
            is_sure_ = is_sure_ && (point_.x < lesser(a.x, b.x) || point_.x > greater(a.x, b.x));
            return;
        }
        const double along = (b.x - a.x) * (point_.y - a.y);
        const double across = (point_.x - a.x) * (b.y - a.y);
        is_sure_ =
            is_sure_ && fabs(along - across) > 0x1p-49 * (fabs(along) + fabs(across)) + 1e-200 && is_long_enough(a, b);
        if (point_.y < b.y && along > across) ++winding_;
        if (point_.y < a.y && along < across) --winding_;
    }

    [[nodiscard]] PORTABLE Answer nearness_of(Point a, Point b) const {
        const Point edge{b.x - a.x, b.y - a.y};
        Point offset{point_.x - a.x, point_.y - a.y};
        const double length = edge.x * edge.x + edge.y * edge.y;
        if (length > 1e-250) {
            const double share = lesser(greater((offset.x * edge.x + offset.y * edge.y) / length, 0.0), 1.0);
            offset = {offset.x - share * edge.x, offset.y - share * edge.y};
        }
        const double square = offset.x * offset.x + offset.y * offset.y;
        const double slack = nearness_.slack(a, b);
        const double least = nearness_.reach - slack;
        const double most = nearness_.reach + slack;
        return least > 0 && square < least * least ? kYes : square > most * most ? kNo : kPerhaps;
    }

    // The distance is to the shell from outside it, and to the first hole that has the point from inside. For
    // distances, PostGIS's versions may differ on a ring that goes round twice.
    PORTABLE void end_ring() {
        const bool is_inside = winding_ != 0;
        is_sure_ = is_sure_ && !(nearness_.measures() && is_inside && winding_ % 2 == 0);
        const bool is_boundary = ring_ == shell_ ? !is_inside : is_inside && is_in_polygon_;
        if (is_boundary) found_ = greater(found_, ring_is_near_);
        is_in_polygon_ = ring_ == shell_ ? is_inside : is_in_polygon_ && !is_inside;
        winding_ = 0;
        ring_is_near_ = kNo;
    }

    PORTABLE void end_polygon() {
        if (is_in_polygon_) found_ = kYes;
        is_in_polygon_ = false;
    }

    Point point_;
    Nearness nearness_;
    bool is_areal_;
    uint32_t ring_ = 0;
    uint32_t shell_ = 0;
    int32_t winding_ = 0;
    Answer ring_is_near_ = kNo;
    Answer found_ = kNo;
    bool is_in_polygon_ = false;
    bool is_sure_ = true;
};

// `reach` must be an ordinary number.
PORTABLE Maybe<bool> locate_in(const Geometry& subject, const Geometry& figure, Nearness nearness, Effort effort) {
    if (subject.type() == Geometry::kUnknown || figure.type() == Geometry::kUnknown || subject.srid() != figure.srid())
        return undecided;
    if (subject.is_empty() || figure.is_empty()) return false;
    if (!nearness.measures()) {
        const Maybe<Box> a = index_box(subject);
        const Maybe<Box> b = index_box(figure);
        if (a.is_present() && b.is_present() && !a.value.overlaps(b.value)) return false;
    }
    if (subject.type() != Geometry::kPoint || !subject.point().is_ordinary() ||
        (!nearness.measures() && !figure.is_areal()))
        return undecided;
    Locator locator(subject.point(), nearness, figure.is_areal());
    return figure.for_each_edge(effort, [&](const Edge& edge) { locator.add(edge); }) ? locator.verdict() : undecided;
}

PORTABLE Maybe<bool> is_within(Long<> subject, Long<> figure, Effort effort = {}) {
    return locate_in(Geometry(subject.contents), Geometry(figure.contents), {Nearness::kInside}, effort);
}

PORTABLE Maybe<bool> locate_either(Bytes a, Bytes b, Nearness nearness, Effort effort) {
    const bool is_swapped = Geometry(a).type() != Geometry::kPoint;
    return locate_in(Geometry(is_swapped ? b : a), Geometry(is_swapped ? a : b), nearness, effort);
}

PORTABLE Maybe<bool> intersect(Long<> a, Long<> b, Effort effort = {}) {
    return locate_either(a.contents, b.contents, {Nearness::kInside}, effort);
}

// A negative distance is an error.
PORTABLE bool is_ordinary_reach(double reach) { return reach >= 0 && reach < 1e15; }

PORTABLE Maybe<bool> are_near(Long<> a, Long<> b, double reach, Effort effort = {}) {
    return is_ordinary_reach(reach) ? locate_either(a.contents, b.contents, {reach}, effort) : undecided;
}

}  // namespace pg_gpu
