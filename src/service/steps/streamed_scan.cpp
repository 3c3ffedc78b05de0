// A chunk of heap pages: copy in, deform, select rows, and perhaps keep the columns as a segment.
#include <numeric>

#include "src/service/steps/segment_plan.h"
#include "src/service/steps/selection.h"

namespace pg_gpu {
namespace {

// Enough warps to fill the link to the host. More only lengthen its queue, in which commands wait too.
constexpr uint32_t kGatherWarps = 48;

// Where a streamed chunk's columns go: every plane at full width, since nothing is known of the values yet.
class DeformedColumns {
public:
    DeformedColumns(std::span<const FreshColumn> columns, uint32_t rows, BlockLayout& layout)
        : locators_(layout.add<uint32_t>(rows, 256)) {
        planes_.reserve(columns.size());
        for (const FreshColumn& column : columns) {
            planes_.push_back({layout.add<int64_t>(rows, 256),
                               layout.add<int64_t>(uses_high(column.storage) ? rows : 0), layout.add<uint8_t>(rows)});
        }
    }

    void describe(Segment& segment, uint8_t* memory) const {
        const auto wide = [&](Section<int64_t> plane) {
            return plane.count == 0 ? Plane{} : Plane{memory + plane.offset, INT64_MIN, INT64_MAX, 8};
        };
        segment = {nullptr, PackedPlane::of({memory + locators_.offset, 0, UINT32_MAX, 4}), Segment::kFreshItemBits};
        for (size_t i = 0; i < planes_.size(); ++i) {
            const Planes& planes = planes_[i];
            segment.columns()[i] =
                PackedColumn::of({wide(planes.low), wide(planes.high), {planes.tag.in(memory), 0, 0xFF, 1}});
        }
    }

private:
    struct Planes {
        Section<int64_t> low;
        Section<int64_t> high;
        Section<uint8_t> tag;
    };

    Section<uint32_t> locators_;
    std::vector<Planes> planes_;
};

class StreamedScan final : public Step {
public:
    StreamedScan(const Workplace& place, const StreamedRequest& request) : place_(place), request_(request) {}

    Start start() override;
    bool follow_up() override;
    void count() const override;

private:
    [[nodiscard]] uint32_t rows() const { return request_.items.count; }
    [[nodiscard]] uint32_t page_count() const { return request_.pages.count; }
    [[nodiscard]] size_t page_bytes() const { return size_t{page_count()} * kPageBytes; }
    [[nodiscard]] std::span<FreshColumn> fresh_columns() const {
        return {request_.fresh.in(place_.buffer()), request_.fresh.count};
    }
    HeapPages fetch_pages(uint8_t* copies) const;
    void place_toasted(uint8_t* copy) const;

    Workplace place_;
    const StreamedRequest& request_;
    FreshColumns fresh_{};
    SymbolTable* symbol_tables_ = nullptr;
};

// The host's kernels read pages where they are.
HeapPages StreamedScan::fetch_pages(uint8_t* copies) const {
    const uint8_t* source =
        request_.is_in_place ? place_.context.shared_buffers() : request_.copies.in(place_.mapped_buffer());
    const HeapPages pages{request_.pages.in(place_.memory.get()), page_count(), source,
                          place_.is_host() ? nullptr : copies};
    if (place_.is_host()) return pages;
    if (request_.is_in_place) {
        place_.stream.launch({GatherTask{pages}, std::min(pages.count, kGatherWarps)});
    } else {
        place_.stream.copy_in(copies, request_.copies.in(place_.buffer()), page_bytes());
    }
    return pages;
}

void StreamedScan::place_toasted(uint8_t* copy) const {
    const Detoasted& detoasted = request_.detoasted;
    if (detoasted.values.count == 0) return;
    const uint8_t* bytes = detoasted.bytes.in(place_.buffer());
    if (!place_.is_host()) place_.stream.copy_in(copy, bytes, detoasted.bytes.count);
    const auto count = static_cast<uint32_t>(detoasted.values.count);
    place_.stream.launch({PlaceToastedTask{detoasted.values.in(place_.mapped_buffer()), count,
                                           place_.is_host() ? bytes : copy, fresh_.segment},
                          divide_up(count, kItemRows)});
}

Step::Start StreamedScan::start() {
    place_.slot.report.rows = rows();
    const uint32_t tile_count = tiles_spanned(0, rows());
    uint16_t string_columns = 0;
    for (FreshColumn& column : fresh_columns()) column.dictionary = holds_bytes(column.storage) ? string_columns++ : 0;
    BlockLayout layout;
    layout.add<uint8_t>(request_.input_bytes);
    const auto copies = layout.add<uint8_t>(place_.is_host() ? 0 : page_bytes(), Workplace::kAlignment);
    const auto detoasted =
        layout.add<uint8_t>(place_.is_host() ? 0 : request_.detoasted.bytes.count, Workplace::kAlignment);
    const Selection selection(place_, request_, tile_count, request_.detoasted.longest, {}, layout);
    const auto dictionaries =
        layout.add<uint8_t>(request_.keeps ? string_columns * Dictionary::bytes(rows()) : 0, Workplace::kAlignment);
    // The CPU device would take the time from the query.
    const bool compresses =
        request_.keeps && request_.tenant == Tenant::kCache && (request_.is_load || !place_.is_host());
    const auto symbol_tables = layout.add<SymbolTable>(compresses ? string_columns : 0);
    const DeformedColumns columns(fresh_columns(), rows(), layout);
    uint8_t* memory = place_.memory.reserve(layout.size());
    if (memory == nullptr) return Start::kRefused;

    uint8_t* buffer = place_.buffer();
    const auto measurements = request_.measurements;
    fresh_ = {at_offset<Segment>(memory, request_.segment.offset),
              rows(),
              static_cast<uint32_t>(request_.fresh.count),
              request_.fresh.in(memory),
              measurements.in(memory),
              dictionaries.in(memory)};
    std::fill_n(measurements.in(buffer), measurements.count, Measurement{});
    columns.describe(*at_offset<Segment>(buffer, request_.segment.offset), memory);
    *request_.parts.in(buffer) = {fresh_.segment, nullptr, 0, rows()};
    *request_.first_tiles.in(buffer) = 0;
    Tiles tiles = selection.tiles(1);
    std::iota(std::begin(tiles.columns.positions), std::end(tiles.columns.positions), 0);

    Stream& stream = place_.stream;
    copy_input(place_, request_);
    const HeapPages pages = fetch_pages(copies.in(memory));
    stream.mark(Stream::kCopiedIn);
    const auto attributes = request_.attributes.narrowed();
    uint32_t* has_toasted = request_.has_toasted.count > 0 ? request_.has_toasted.in(place_.mapped_buffer()) : nullptr;
    stream.launch({DeformTask{pages, request_.items.in(memory), attributes.in(memory), attributes.count, fresh_.segment,
                              has_toasted},
                   pages.count});
    place_toasted(detoasted.in(memory));
    selection.issue(tiles);
    if (dictionaries.count > 0) stream.clear(fresh_.dictionaries, dictionaries.bytes() + symbol_tables.bytes());
    if (measurements.count > 0) stream.launch({MeasureTask{fresh_}, fresh_.slice_count()});
    symbol_tables_ = symbol_tables.in(memory);
    if (symbol_tables.count > 0) {
        stream.launch({ChooseSymbolsTask{fresh_, symbol_tables_}, fresh_.count});
        stream.launch({MeasureCodesTask{fresh_, symbol_tables_}, fresh_.slice_count()});
    }
    stream.mark(Stream::kComputed);
    if (rows() > 0)
        stream.copy_out(request_.result.in(buffer), selection.bitmaps().selected, 2 * bitmap_bytes(tile_count));
    if (measurements.count > 0) stream.copy_out(measurements.in(buffer), fresh_.measurements, measurements.bytes());
    return Start::kIssued;
}

// Packs the columns into a segment. If that finds no room, it is no failure.
bool StreamedScan::follow_up() {
    uint8_t* buffer = place_.buffer();
    if (!request_.keeps || request_.lacks_detoasted(buffer)) return false;
    const uint16_t* items = request_.items.in(buffer);
    const uint32_t item_bits = std::bit_width(std::reduce(items, items + rows(), 0U, std::bit_or()));
    const SegmentShape shape{fresh_columns(), page_count(), rows(), item_bits, request_.measurements.in(buffer)};
    Segment& header = *at_offset<Segment>(buffer, request_.packed_header.offset);
    Report& report = place_.slot.report;
    const std::span strips(request_.strips.in(buffer), request_.strips.count);
    const std::vector<size_t> sizes = plan_segment(shape, {}, header, strips);
    report.segment_bytes = std::reduce(sizes.begin(), sizes.end());
    SegmentStore& store = place_.context.store();
    StoredSegment* segment = store.create(sizes, request_.tenant, request_.tier);
    if (segment == nullptr && request_.tier == Tier::kDevice)
        segment = store.create(sizes, request_.tenant, Tier::kHost);
    if (segment == nullptr) return false;
    report.segment = segment->handle;
    report.tier = segment->tier;
    plan_segment(shape, segment->pieces, header, strips);
    segment->columns.assign(header.columns(), header.columns() + position_count(shape.columns));
    for (const StreamedPage& page : std::span(request_.pages.in(buffer), page_count())) {
        segment->blocks.push_back(page.block);
        segment->first_rows.push_back(page.first_row);
    }
    segment->first_rows.push_back(rows());
    segment->first_block = segment->blocks.front();
    segment->last_block = segment->blocks.back();
    segment->page_count = page_count();
    segment->rows = rows();

    const PackTask task{fresh_, symbol_tables_, request_.pages.in(place_.memory.get()), page_count(),
                        at_offset<Segment>(segment->start, 0)};
    place_.stream.mark(Stream::kStart);
    place_.stream.copy_in(segment->start, &header, Segment::header_bytes(position_count(shape.columns)));
    place_.stream.launch({task, task.items(), SlicePacker::kSharedBytes});
    return true;
}

void StreamedScan::count() const {
    count_scan(place_, request_);
    DeviceStatus& status = place_.context.status();
    status.count(kRowsScanned, rows());
    status.count(kPagesStreamed, page_count());
    if (request_.is_in_place) status.count(kPagesInPlace, page_count());
    status.count(kBytesIn, page_bytes() + request_.detoasted.bytes.count);
}

}  // namespace

std::unique_ptr<Step> make_step(const Workplace& place, const StreamedRequest& request) {
    return std::make_unique<StreamedScan>(place, request);
}

}  // namespace pg_gpu
