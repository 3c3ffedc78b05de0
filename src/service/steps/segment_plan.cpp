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

    PackedPlane plane(size_t count, Bounds range, uint32_t step = 1) {
        const uint32_t bits = std::bit_width(range.spread() / step);
        return bits <= 32 ? with_room(count, range, step, bits) : with_room(count, range, 1, PackedPlane::kWide);
    }

    PackedColumn column(uint32_t rows, Storage storage, const Measurement& measured) {
        PackedColumn column{};
        column.tag = tags(rows, measured);
        column.is_ascii = holds_bytes(storage) && measured.may_exceed_ascii == 0;
        if (!holds_bytes(storage)) {
            column.low = numbers(rows, measured);
            column.high = plane(rows, bounds_of(measured.high));
        } else if (measured.suits_dictionary(rows)) {
            column.has_dictionary = true;
            column.low = entries(measured.distinct, addresses(measured.distinct_bytes));
            column.high = entries(measured.distinct, bounds_of(measured.high));
            column.code = plane(rows, {0, measured.distinct - 1});
        } else {
            const bool is_compressed = measured.compressed_bytes > 0 &&
                                       repays_expanding(measured.compressed_bytes + sizeof(Symbols), measured.bytes);
            column.symbols = is_compressed ? array<Symbols>(1) : nullptr;
            column.low = plane(rows, addresses(is_compressed ? measured.compressed_bytes : measured.bytes));
            column.high = plane(rows, bounds_of(measured.high));
        }
        return column;
    }

    [[nodiscard]] size_t size() const {
        return align_up(std::max({layout_.size(), reach_, size_t{1}}), SlabPool::kAlignment);
    }

private:
    static Bounds bounds_of(const Extremes& range) { return {range.minimum(), range.maximum()}; }

    // Kernels read it in whole tiles, which must not reach into a segment that another channel is writing.
    PackedPlane with_room(size_t count, Bounds range, uint32_t step, uint32_t bits) {
        auto* data = at_offset<uint8_t>(array<uint32_t>(divide_up<size_t>(count * bits, 32)), 0);
        const size_t overread = (align_up<size_t>(count, kTileRows) - count) * bits / 8 + kPlanePadding;
        if (bits != 0) reach_ = std::max(reach_, layout_.size() + overread);
        return {data, nullptr, range.least, range.most, step, bits};
    }

    // In whole bytes, since they are written in any order.
    PackedPlane entries(size_t count, Bounds range) { return with_room(count, range, 1, 8 * range.width()); }

    Bounds addresses(uint32_t bytes) {
        const int64_t first = address_of(array<uint8_t>(bytes));
        return {first, first + bytes};
    }

    // A column's tags are most often those of a value and of NULL, which need one bit.
    PackedPlane tags(uint32_t rows, const Measurement& measured) {
        const Bounds present = bounds_of(measured.present_tag);
        const Bounds absent = bounds_of(measured.absent_tag);
        if (measured.present_tag.is_empty()) return plane(rows, absent);
        if (measured.absent_tag.is_empty()) return plane(rows, present);
        const Bounds both = present.with(absent);
        return plane(rows, both, present.spread() + absent.spread() == 0 ? both.spread() : 1);
    }

    // Runs cost a second load for each row, so they must at least halve the plane.
    PackedPlane numbers(uint32_t rows, const Measurement& measured) {
        const Bounds range = bounds_of(measured.low);
        const auto step = static_cast<uint32_t>(Measurement::kLargestStep / std::max<uint64_t>(measured.fineness, 1));
        const uint64_t bits = std::bit_width(range.spread() / step);
        const uint64_t entry_bits = std::bit_ceil(std::max<uint64_t>(bits, 8));
        const size_t groups = size_t{tiles_spanned(0, rows)} * kTileWords;
        if (bits == 0 || bits > 32 || 2 * (groups * 8 * sizeof(RunGroup) + measured.runs * entry_bits) > rows * bits)
            return plane(rows, range, step);
        const RunGroup* runs = array<RunGroup>(groups);
        PackedPlane with_runs = with_room(measured.runs, range, step, entry_bits);
        with_runs.runs = runs;
        return with_runs;
    }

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
    header = {planners[0].array<uint32_t>(shape.pages),
              planners[0].plane(shape.rows, {0, (int64_t{shape.pages} << shape.item_bits) - 1}), shape.item_bits};
    std::fill_n(header.columns(), position_count(shape.columns), PackedColumn{});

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
