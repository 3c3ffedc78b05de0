// A chunk of heap pages: copy in, deform, qualify, and perhaps keep the columns as a segment.
#include "src/service/lane.h"
#include "src/service/segment_plan.h"

namespace pg_gpu {
namespace {

// Enough warps to fill the link to the host. More only lengthen its queue, in which commands wait too.
constexpr uint32_t kGatherWarps = 48;

// Where a streamed chunk's columns go: every plane at full width, since nothing is known of the values yet.
class DeformedColumns {
public:
    DeformedColumns(const Request& request, BlockLayout& layout)
        : count_(request.column_count), locators_(layout.add<uint32_t>(request.items.count, 256)) {
        const uint32_t rows = request.items.count;
        for (uint32_t i = 0; i < count_; ++i) {
            planes_.at(i) = {layout.add<int64_t>(rows, 256),
                             layout.add<int64_t>(uses_high(request.storages[i]) ? rows : 0), layout.add<uint8_t>(rows)};
        }
    }

    void describe(Segment& segment, uint8_t* memory) const {
        const auto wide = [&](Section<int64_t> plane) {
            return plane.count == 0 ? Plane{} : Plane{memory + plane.offset, INT64_MIN, INT64_MAX, 8};
        };
        segment = {nullptr, locators_.in(memory)};
        for (uint32_t i = 0; i < count_; ++i) {
            const Planes& planes = planes_[i];
            segment.columns()[i] = {
                wide(planes.low), wide(planes.high), {planes.tag.in(memory), 0, 0xFF, 1}, {}, false};
        }
    }

private:
    struct Planes {
        Section<int64_t> low;
        Section<int64_t> high;
        Section<uint8_t> tag;
    };

    uint32_t count_;
    Section<uint32_t> locators_;
    std::array<Planes, kMaxColumns> planes_{};
};

}  // namespace

bool Lane::start_streamed() {
    const Request& chunk = request();
    const bool in_place = chunk.source == Request::Source::kPagesInPlace;
    const uint32_t rows = report().rows = chunk.items.count;
    job_.page_count = chunk.pages.count;
    job_.attribute_count = chunk.attributes.count;
    job_.part_count = 1;
    job_.tile_count = tiles_spanned(0, rows);

    const size_t string_columns = std::count_if(job_.storages, job_.storages + job_.column_count, holds_bytes);
    BlockLayout layout;
    layout.add<uint8_t>(chunk.input_bytes);
    const auto copies = layout.add<uint8_t>(is_host() ? 0 : size_t{job_.page_count} * kPageBytes, kAlignment);
    const QualifierMemory qualifier = plan_qualifier(layout);
    const auto dictionaries =
        layout.add<uint8_t>(chunk.keeps ? string_columns * Dictionary::bytes(rows) : 0, kAlignment);
    const DeformedColumns columns(chunk, layout);
    uint8_t* memory = memory_.reserve(layout.size());
    if (memory == nullptr) return false;

    const auto measurements = chunk.measurements;
    std::fill_n(measurements.in(buffer()), measurements.count, Measurement{});
    columns.describe(*at_offset<Segment>(buffer(), chunk.segment.offset), memory);
    *chunk.parts.in(buffer()) = {at_offset<Segment>(memory, chunk.segment.offset), nullptr, 0, rows};
    *chunk.first_tiles.in(buffer()) = 0;
    job_.pages = chunk.pages.in(memory);
    job_.items = chunk.items.in(memory);
    job_.attributes = chunk.attributes.in(memory);
    job_.page_source = in_place ? context_.shared_buffers() : chunk.copies.in(context_.mapped(buffer()));
    job_.page_copies = is_host() ? nullptr : copies.in(memory);
    job_.measurements = measurements.in(memory);
    job_.dictionaries = dictionaries.in(memory);
    for (uint32_t i = 0; i < kMaxColumns; ++i) job_.column_slots[i] = static_cast<uint8_t>(i);

    copy_input();
    if (!is_host() && in_place) stream_.launch(Kernel::kGather, job_, std::min(job_.page_count, kGatherWarps));
    if (!is_host() && !in_place) stream_.copy_in(job_.page_copies, chunk.copies.in(buffer()), copies.bytes());
    stream_.mark(Stream::kCopiedIn);
    stream_.launch(Kernel::kDeform, job_, job_.page_count);
    qualify(qualifier);
    if (dictionaries.count > 0) stream_.clear(job_.dictionaries, dictionaries.bytes());
    if (measurements.count > 0) stream_.launch(Kernel::kMeasure, job_, slice_count(job_, rows));
    stream_.mark(Stream::kComputed);
    if (rows > 0) stream_.copy_out(chunk.result.in(buffer()), job_.selected, qualifier.bitmaps.bytes());
    if (measurements.count > 0) stream_.copy_out(measurements.in(buffer()), job_.measurements, measurements.bytes());
    return true;
}

// Returns false if the segment finds no room, which is no failure.
bool Lane::start_packing() {
    const Request& chunk = request();
    const uint32_t rows = chunk.items.count;
    const std::span measurements(chunk.measurements.in(buffer()), chunk.measurements.count);
    Segment& header = *at_offset<Segment>(buffer(), chunk.packed_header.offset);
    std::copy(chunk.column_slots.begin(), chunk.column_slots.end(), job_.column_slots);

    report().segment_bytes = plan_segment(job_, rows, measurements, nullptr, header);
    StoredSegment* segment = context_.store().create(report().segment_bytes);
    if (segment == nullptr) return false;
    report().segment = segment->handle;
    plan_segment(job_, rows, measurements, segment->memory.start, header);
    segment->columns.assign(header.columns(), header.columns() + slot_count(job_));
    for (const StreamedPage& page : std::span(chunk.pages.in(buffer()), chunk.pages.count)) {
        segment->blocks.push_back(page.block);
        segment->first_rows.push_back(page.first_row);
    }
    segment->first_rows.push_back(rows);

    job_.packed = at_offset<Segment>(segment->memory.start, 0);
    stream_.mark(Stream::kStart);
    stream_.copy_in(segment->memory.start, &header, Segment::header_bytes(slot_count(job_)));
    stream_.launch(Kernel::kPack, job_, std::max(slice_count(job_, rows), divide_up(rows, kSliceRows)));
    stream_.end(*bell_);
    return true;
}

}  // namespace pg_gpu
