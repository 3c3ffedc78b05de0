// A chunk of segments that are on the device already: select rows, and send them back.
#include "src/service/steps/overlap.h"
#include "src/service/steps/selection.h"

namespace pg_gpu {
namespace {

// Those that the program reads.
std::vector<uint32_t> string_columns(const Program& program, const ChunkColumns& columns) {
    std::vector<uint32_t> found;
    program.for_each_load([&](uint32_t column) {
        if (columns.storages[column] == Storage::kVarlena && std::ranges::count(found, column) == 0)
            found.push_back(column);
    });
    return found;
}

class ResidentScan final : public Step {
public:
    ResidentScan(const Workplace& place, const ResidentRequest& request)
        : place_(place), request_(request), use_(place.context.store().begin_use()) {}
    ~ResidentScan() override { place_.context.store().end_use(use_); }

    Start start() override;
    // The backend counts the rows and pages, since it alone knows whether the chunk must be run again.
    void count() const override { count_scan(place_, request_); }

private:
    bool list_parts();

    Workplace place_;
    const ResidentRequest& request_;
    uint64_t use_;  // of the segment store
    uint32_t part_count_ = 0;
    uint32_t tile_count_ = 0;
    int64_t longest_string_ = 0;
    ExpandedStrings expanded_{};
};

// Fills in the parts, leaving out segments that the range tests rule out whole. The addresses of their masks and
// positions are for now in the chunk's buffer.
bool ResidentScan::list_parts() {
    uint8_t* buffer = place_.buffer();
    Report& report = place_.slot.report;
    const Program& program = program_in(place_);
    const std::span tests(program.tests.in(&program), program.tests.count);
    const std::span uses(request_.uses.in(buffer), request_.uses.count);
    const auto own_positions_of = [&](const SegmentUse& use) -> const ColumnPosition* {
        return request_.positions.count == 0
                   ? nullptr
                   : request_.positions.in(buffer) + size_t{use.table} * request_.columns.count;
    };
    const auto positions_of = [&](const SegmentUse& use) {
        return request_.positions.count == 0 ? request_.columns.positions : own_positions_of(use);
    };
    const std::vector<uint32_t> strings = string_columns(program, request_.columns);
    const auto prefetch = [&](const SegmentUse& use, const StoredSegment& segment) {
        for (const RangeTest& test : tests) prefetch_column(segment, positions_of(use)[test.column]);
        for (const uint32_t column : strings) prefetch_column(segment, positions_of(use)[column]);
    };
    return place_.context.store().visit(uses, prefetch, [&](const SegmentUse& use, const StoredSegment& segment) {
        const Overlap overlap(segment, use, request_.masks.in(buffer));
        const ColumnPosition* positions = positions_of(use);
        const bool may_match = std::all_of(tests.begin(), tests.end(), [&](const RangeTest& test) {
            return may_pass(test, segment.columns.at(positions[test.column]));
        });
        (may_match ? report.pages_resident : report.pages_skipped) += overlap.pages;
        report.rows += overlap.rows;
        if (!may_match || overlap.rows == 0) return;
        for (const uint32_t column : strings) {
            const PackedColumn& stored = segment.columns.at(positions[column]);
            longest_string_ = std::max(longest_string_, stored.high.maximum);
            expanded_.add(column, stored.longest_compressed());
        }
        request_.parts.in(buffer)[part_count_] = {at_offset<Segment>(segment.start, 0),
                                                  overlap.live == nullptr ? nullptr : overlap.live->words.data(),
                                                  overlap.first_row,
                                                  overlap.end_row,
                                                  own_positions_of(use),
                                                  use.block_offset};
        request_.first_tiles.in(buffer)[part_count_++] = tile_count_;
        tile_count_ += tiles_spanned(overlap.first_row, overlap.end_row);
    });
}

Step::Start ResidentScan::start() {
    if (!list_parts()) return Start::kRefused;
    place_.slot.report.parts = part_count_;

    BlockLayout layout;
    layout.add<uint8_t>(request_.input_bytes);
    const Selection selection(place_, request_, tile_count_, longest_string_, expanded_, layout);
    const auto tile_runs = layout.add<RowRun>(tile_count_, Workplace::kAlignment);
    const auto row_set = layout.add<uint8_t>(place_.is_host() ? 0 : request_.result.count, Workplace::kAlignment);
    uint8_t* memory = place_.memory.reserve(layout.size());
    if (memory == nullptr) return Start::kRefused;

    uint8_t* buffer = place_.buffer();
    const auto move_to_device = [&]<class T>(const T*& address) {
        if (address != nullptr) address = at_offset<T>(memory, address_of(address) - address_of(buffer));
    };
    for (Part& part : std::span(request_.parts.in(buffer), part_count_)) {
        move_to_device(part.live_pages);
        move_to_device(part.positions);
    }
    *request_.totals.in(buffer) = {};
    uint8_t* delivered = request_.result.in(place_.mapped_buffer());
    const RowSetBuffer result{request_.totals.in(memory), place_.is_host() ? delivered : row_set.in(memory),
                              request_.result.count, part_count_, request_.output_count};

    constexpr uint32_t kDeliverWarps = 128;
    Stream& stream = place_.stream;
    copy_input(place_, request_);
    stream.mark(Stream::kCopiedIn);
    if (part_count_ > 0) {
        EmitTask emit{selection.tiles(part_count_), selection.bitmaps(), tile_runs.in(memory), result, {}};
        std::ranges::copy(request_.outputs, emit.outputs);
        selection.issue(emit.tiles);
        stream.launch({CountTask{emit.tiles, emit.bitmaps, tile_runs.in(memory), result}, part_count_});
        stream.launch({emit, tile_count_, kEmitSharedBytes});
    }
    stream.mark(Stream::kComputed);
    stream.launch({DeliverTask{result, delivered}, kDeliverWarps});
    return Start::kIssued;
}

}  // namespace

std::unique_ptr<Step> make_step(const Workplace& place, const ResidentRequest& request) {
    return std::make_unique<ResidentScan>(place, request);
}

}  // namespace pg_gpu
