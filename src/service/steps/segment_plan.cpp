#include "src/service/steps/segment_plan.h"

#include <algorithm>
#include <numeric>

#include "src/queue/request.h"

namespace pg_gpu {
namespace {

class Planner {
public:
    explicit Planner(uint8_t* base) : base_(base) {}

    template <class T>
    T* array(size_t count) {
        return reinterpret_cast<T*>(address_of(base_) + layout_.add<T>(count, 32).offset);
    }

    // Kernels read it in whole tiles, which must not reach into a segment that another channel is writing.
    Plane plane(size_t count, int64_t minimum, int64_t maximum) {
        const uint32_t width = Bounds{minimum, maximum}.width();
        const Plane plane{array<uint8_t>(count * width), minimum, maximum, width};
        reach_ = std::max(reach_, layout_.size() + (align_up<size_t>(count, kTileRows) - count) * width);
        return plane;
    }
    Plane plane(size_t count, const Extremes& range) { return plane(count, range.minimum(), range.maximum()); }

    Column column(uint32_t rows, Storage storage, const Measurement& measured) {
        Column column{};
        column.tag = plane(rows, measured.tag);
        if (!holds_bytes(storage)) {
            column.low = plane(rows, measured.low);
            column.high = plane(rows, measured.high);
            return column;
        }
        // A dictionary costs a second load for each row, so it must at least halve the strings.
        column.has_dictionary =
            measured.distinct > 0 && measured.distinct <= Dictionary::kMaxEntries && measured.distinct <= rows / 2;
        const uint32_t entries = column.has_dictionary ? measured.distinct : rows;
        const uint32_t bytes = column.has_dictionary ? measured.distinct_bytes : measured.bytes;
        const int64_t strings = address_of(array<uint8_t>(bytes));
        column.low = plane(entries, strings, strings + bytes);
        column.high = plane(entries, measured.high);
        if (column.has_dictionary) column.code = plane(rows, 0, entries - 1);
        return column;
    }

    [[nodiscard]] size_t size() const {
        return align_up(std::max({layout_.size(), reach_, size_t{1}}), SlabPool::kAlignment);
    }

private:
    uint8_t* base_;
    BlockLayout layout_;
    size_t reach_ = 0;
};

}  // namespace

std::vector<size_t> plan_segment(const SegmentShape& shape, std::span<const SlabPool::Piece> pieces, Segment& header,
                                 std::span<Strip> strips) {
    std::vector<Planner> planners;
    for (size_t i = 0; i <= strips.size(); ++i) planners.emplace_back(pieces.empty() ? nullptr : pieces[i].start);
    planners[0].array<uint8_t>(Segment::header_bytes(position_count(shape.columns)));
    header = {planners[0].array<uint32_t>(shape.pages), planners[0].array<uint32_t>(shape.rows)};
    std::fill_n(header.columns(), position_count(shape.columns), Column{});

    std::vector<size_t> order(shape.columns.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return shape.columns[i].position; });
    for (size_t rank = 0; rank < order.size(); ++rank) {
        const FreshColumn& column = shape.columns[order[rank]];
        const size_t strip = rank * strips.size() / order.size();
        Planner& planner = planners[strips.empty() ? 0 : strip + 1];
        header.columns()[column.position] = planner.column(shape.rows, column.storage, shape.measurements[order[rank]]);
        if (!strips.empty()) strips[strip] = {static_cast<uint32_t>(planner.size()), column.position + 1U};
    }
    std::vector<size_t> sizes(planners.size());
    std::ranges::transform(planners, sizes.begin(), &Planner::size);
    return sizes;
}

}  // namespace pg_gpu
