// Points of geography, on WGS 84. A distance within a millimetre of the limit is undecided.
#pragma once

#include "kernels/kinds/places/geometry.h"
#include "kernels/values/bounded.h"
#include "kernels/values/long_values.h"

namespace pg_gpu {

constexpr uint32_t kWgs84 = 4326;
constexpr double kEquatorialRadius = 6378137;
constexpr double kFlattening = 1 / 298.257223563;
constexpr double kPolarRadius = kEquatorialRadius * (1 - kFlattening);
constexpr double kMeanRadius = (2 * kEquatorialRadius + kPolarRadius) / 3;

// An operand may be a geometry that is cast to geography.
enum GlobeOptions : uint8_t { kOnSphere = 1, kFirstIsCast = 2, kSecondIsCast = 4 };

// In degrees, or NULL if it is empty. The cast takes no SRID for WGS 84, and gives a notice for a point out of range.
PORTABLE Maybe<Point> place_of(const Geometry& geometry, bool is_cast) {
    if (geometry.type() != Geometry::kPoint || geometry.is_geodetic() == is_cast ||
        (geometry.srid() != kWgs84 && !(is_cast && geometry.srid() == 0)))
        return undecided;
    if (geometry.is_empty()) return null;
    const Point point = geometry.point();
    return fabs(point.x) <= 180 && fabs(point.y) <= 90 ? Maybe<Point>(point) : undecided;
}

// By T. Vincenty's inverse method (Survey Review, 1975), which is good to a tenth of a millimetre where it converges.
OUTLINED Maybe<double> spheroid_distance(Point a, Point b) {
    const auto reduced = [](double degrees) {
        return atan2((1 - kFlattening) * sin(degrees * kRadiansPerDegree), cos(degrees * kRadiansPerDegree));
    };
    const Point first{cos(reduced(a.y)), sin(reduced(a.y))};
    const Point second{cos(reduced(b.y)), sin(reduced(b.y))};
    const double longitude = (b.x - a.x) * kRadiansPerDegree;
    double turn = longitude;  // on the auxiliary sphere
    NO_UNROLL
    for (int round = 0; round < 20; ++round) {
        const double east = second.x * sin(turn);
        const double north = first.x * second.y - first.y * second.x * cos(turn);
        const double sine = sqrt(east * east + north * north);
        const double cosine = first.y * second.y + first.x * second.x * cos(turn);
        if (sine < 1e-12) return cosine > 0 ? Maybe<double>(0.0) : undecided;
        const double arc = atan2(sine, cosine);
        const double heading = first.x * east / sine;  // the sine of the azimuth at the equator
        const double tilt = 1 - heading * heading;
        const double middle = tilt > 1e-20 ? cosine - 2 * first.y * second.y / tilt : 0;
        const double bend = cosine * (2 * middle * middle - 1);
        const double c = kFlattening / 16 * tilt * (4 + kFlattening * (4 - 3 * tilt));
        const double next = longitude + (1 - c) * kFlattening * heading * (arc + c * sine * (middle + c * bend));
        const bool has_converged = fabs(next - turn) <= 1e-13;
        turn = next;
        if (!has_converged) continue;
        const double u = tilt * (kEquatorialRadius * kEquatorialRadius / (kPolarRadius * kPolarRadius) - 1);
        const double stretch = 1 + u / 16384 * (4096 + u * (u * (320 - 175 * u) - 768));
        const double k = u / 1024 * (256 + u * (u * (74 - 47 * u) - 128));
        const double rest = k / 6 * middle * (4 * sine * sine - 3) * (4 * middle * middle - 3);
        return kPolarRadius * stretch * (arc - k * sine * (middle + k / 4 * (bend - rest)));
    }
    return undecided;
}

// Most points are settled by their latitude, and most of the rest on the sphere, which is never 0.7% out.
PORTABLE Maybe<bool> are_near_on_globe(Bytes first, Bytes second, double reach, Immediate options) {
    constexpr double kShortestDegree = 110574;
    const Maybe<Point> a = place_of(Geometry(first), (options.value & kFirstIsCast) != 0);
    const Maybe<Point> b = place_of(Geometry(second), (options.value & kSecondIsCast) != 0);
    if (a.state == undecided || b.state == undecided || is_nan(reach)) return undecided;
    if (!a.is_present() || !b.is_present() || fabs(a.value.y - b.value.y) * kShortestDegree > reach + 1e-3)
        return false;
    const double north = sin((b.value.y - a.value.y) * (kRadiansPerDegree / 2));
    const double east = sin((b.value.x - a.value.x) * (kRadiansPerDegree / 2));
    const double haversine = lesser(
        north * north + cos(a.value.y * kRadiansPerDegree) * cos(b.value.y * kRadiansPerDegree) * east * east, 1.0);
    const bool is_antipodal = haversine > 0.999;
    const bool is_sphere = (options.value & kOnSphere) != 0;
    const double round = 2 * kMeanRadius * atan2(sqrt(haversine), sqrt(1 - haversine));
    if (fabs(round - reach) > (is_antipodal ? 1 : 1e-3) + (is_sphere ? 0 : 0.007 * round)) return round < reach;
    const Maybe<double> distance = is_sphere || is_antipodal ? undecided : spheroid_distance(a.value, b.value);
    if (!distance.is_present() || !(fabs(distance.value - reach) > 1e-3)) return undecided;
    return distance.value < reach;
}

// A box around part of the unit sphere, in three dimensions. PostGIS rounds a point's outward to floats.
struct GlobeBox {
    double least[3];
    double most[3];
    bool is_of_point;

    PORTABLE static Maybe<GlobeBox> of(const Geometry& geometry, bool is_cast) {
        if (geometry.type() == Geometry::kUnknown || geometry.has_measure()) return undecided;
        if (geometry.has_box() && !is_cast && geometry.is_geodetic()) {
            return GlobeBox{{geometry.box(0), geometry.box(2), geometry.box(4)},
                            {geometry.box(1), geometry.box(3), geometry.box(5)},
                            false};
        }
        const Maybe<Point> place = place_of(geometry, is_cast);
        if (!place.is_present()) return static_cast<Absence>(place.state);
        const Point angles{place.value.x * kRadiansPerDegree, place.value.y * kRadiansPerDegree};
        const Point level{cos(angles.y) * cos(angles.x), cos(angles.y) * sin(angles.x)};
        return GlobeBox{{level.x, level.y, sin(angles.y)}, {level.x, level.y, sin(angles.y)}, true};
    }
};

PORTABLE Maybe<bool> globe_boxes_overlap(Long<> first, Long<> second, Immediate options) {
    const Maybe<GlobeBox> a = GlobeBox::of(Geometry(first.contents), (options.value & kFirstIsCast) != 0);
    const Maybe<GlobeBox> b = GlobeBox::of(Geometry(second.contents), (options.value & kSecondIsCast) != 0);
    if (a.state == undecided || b.state == undecided) return undecided;
    if (!a.is_present() || !b.is_present()) return false;
    const bool has_point = a.value.is_of_point || b.value.is_of_point;
    bool is_sure = true;
    for (int i = 0; i < 3; ++i) {
        const double gap = greater(a.value.least[i] - b.value.most[i], b.value.least[i] - a.value.most[i]);
        if (gap > (has_point ? 3e-7 : 0)) return false;
        is_sure = is_sure && gap <= (has_point ? -1e-14 : 0);
    }
    return is_sure ? Maybe<bool>(true) : undecided;
}

}  // namespace pg_gpu
