// PostGIS's geometry and geography, read where they lie, in versions 1 and 2 of their format. Every offset is checked.
//
// A value has three bytes of SRID and one of flags, perhaps eight more of flags, perhaps a box of floats, and then its
// body. A body is a type, a count, and that many points, rings or other bodies.
#pragma once

#include "kernels/values/bytes.h"
#include "kernels/values/effort.h"
#include "kernels/values/floating.h"

namespace pg_gpu {

struct Point {
    double x;
    double y;

    // Beyond this, PostGIS's own arithmetic and boxes have limits that the device does not follow.
    [[nodiscard]] PORTABLE bool is_ordinary() const { return fabs(x) < 1e15 && fabs(y) < 1e15; }
};

// A side of a ring or a part of a line. A point is one whose ends are the same.
struct Edge {
    Point from;
    Point to;
    uint32_t ring;   // or line, counted through the whole value
    uint32_t shell;  // the outer ring of its polygon, or its own line
};

class Geometry {
public:
    enum Type : uint8_t { kUnknown, kPoint, kLine, kPolygon, kPoints, kLines, kPolygons, kOther };

    PORTABLE explicit Geometry(Bytes bytes)
        : bytes_(bytes), head_(bytes.size < 4 ? UINT32_MAX : half_word_at(bytes.data)) {
        const bool is_known = !has(0x80) && !(has(kSecondVersion) && has(0x20));
        box_ = has(kSecondVersion) && has(kExtended) ? 12 : 4;
        body_ = box_ + (!has(kBox) ? 0 : is_geodetic() ? 24 : point_bytes());
        if (!is_known || body_ + 8 > bytes.size) return;
        const uint64_t start = word_at(bytes, body_);
        type_ = static_cast<Type>(lesser<uint32_t>(static_cast<uint32_t>(start), kOther));
        count_ = static_cast<uint32_t>(start >> 32);
        if (type_ == kPoint && (count_ > 1 || body_ + 8 + count_ * point_bytes() > bytes.size)) type_ = kUnknown;
    }

    // If it is kUnknown, nothing else may be asked.
    [[nodiscard]] PORTABLE Type type() const { return type_; }
    [[nodiscard]] PORTABLE bool is_areal() const { return type_ == kPolygon || type_ == kPolygons; }
    [[nodiscard]] PORTABLE bool is_geodetic() const { return has(kGeodetic); }
    [[nodiscard]] PORTABLE bool has_measure() const { return has(kMeasure); }
    // A collection of empty things is empty too, but does not count here.
    [[nodiscard]] PORTABLE bool is_empty() const { return count_ == 0; }
    [[nodiscard]] PORTABLE uint32_t srid() const {
        return (head_ & 0x1F) << 16 | (head_ & 0xFF00) | ((head_ >> 16) & 0xFF);
    }

    [[nodiscard]] PORTABLE bool has_box() const { return has(kBox); }
    // The least and the greatest of each dimension in turn.
    [[nodiscard]] PORTABLE double box(uint32_t index) const {
        return bits_as<float>(half_word_at(bytes_.data + box_ + size_t{4} * index));
    }

    // For a kPoint that is not empty.
    [[nodiscard]] PORTABLE Point point() const { return point_at(body_ + 8); }

    // Returns false if it is of another type, is damaged, or has a part that PostGIS treats in a way of its own.
    template <class Visit>
    [[nodiscard]] PORTABLE bool for_each_edge(Effort& effort, Visit visit) const {
        if (type_ == kUnknown || type_ == kOther) return false;
        const bool is_collection = type_ >= kPoints;
        const uint32_t part_type = is_collection ? type_ - kPolygon : type_;
        uint64_t offset = body_ + (is_collection ? 8 : 0);
        Edge edge{};
        for (uint32_t parts = is_collection ? count_ : 1; parts > 0; --parts) {
            if (offset + 8 > bytes_.size || number_at(offset) != part_type || !effort.spend(1)) return false;
            const uint32_t rings = part_type == kPolygon ? number_at(offset + 4) : 1;
            const uint64_t counts = offset + (part_type == kPolygon ? 8 : 4);
            offset += 8 + (part_type == kPolygon ? 4 * align_up<uint64_t>(rings, 2) : 0);
            if (rings == 0 || offset > bytes_.size) return false;
            edge.shell = edge.ring;
            for (uint32_t ring = 0; ring < rings; ++ring, ++edge.ring) {
                const uint32_t points = number_at(counts + size_t{4} * ring);
                const bool is_usual = part_type == kPoint ? points == 1 : points >= (part_type == kLine ? 2U : 4U);
                if (!is_usual || offset + uint64_t{points} * point_bytes() > bytes_.size || !effort.spend(points))
                    return false;
                const Point start = edge.to = point_at(offset);
                for (uint32_t i = points == 1 ? 0 : 1; i < points; ++i) {
                    edge.from = edge.to;
                    edge.to = point_at(offset + uint64_t{i} * point_bytes());
                    if (!edge.from.is_ordinary() || !edge.to.is_ordinary()) return false;
                    visit(edge);
                }
                if (part_type == kPolygon && (start.x != edge.to.x || start.y != edge.to.y)) return false;
                offset += uint64_t{points} * point_bytes();
            }
        }
        return true;
    }

private:
    enum Flag : uint8_t { kHeight = 1, kMeasure = 2, kBox = 4, kGeodetic = 8, kExtended = 0x10, kSecondVersion = 0x40 };

    [[nodiscard]] PORTABLE bool has(uint32_t flag) const { return ((head_ >> 24) & flag) != 0; }
    [[nodiscard]] PORTABLE uint32_t point_bytes() const {
        return 16 + (has(kHeight) ? 8 : 0) + (has(kMeasure) ? 8 : 0);
    }
    [[nodiscard]] PORTABLE uint32_t number_at(uint64_t offset) const { return half_word_at(bytes_.data + offset); }
    [[nodiscard]] PORTABLE Point point_at(uint64_t offset) const {
        const Bytes both{bytes_.data + offset, 16};
        return {bits_as<double>(word_at(both, 0)), bits_as<double>(word_at(both, 8))};
    }

    Bytes bytes_;
    uint32_t head_;
    uint32_t box_;
    uint32_t body_;
    Type type_ = kUnknown;
    uint32_t count_ = 0;
};

}  // namespace pg_gpu
