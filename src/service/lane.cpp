#include "src/service/lane.h"

#include "kernels/evaluate.h"

namespace pg_gpu {
namespace {

constexpr size_t kPlaneAlignment = 256;

// Where a streamed chunk's columns go: every plane at full width, since nothing is known of the values yet.
class DeformedColumns {
public:
    DeformedColumns(const Request& request, const uint8_t* buffer, BlockLayout& layout)
        : count_(request.column_count), locators_(layout.add<uint32_t>(request.items.count, kPlaneAlignment)) {
        const uint32_t rows = request.items.count;
        for (const Attribute& attribute : std::span(request.attributes.in(buffer), request.attributes.count)) {
            if (attribute.column == Attribute::kNone) continue;
            planes_.at(attribute.column) = {layout.add<int64_t>(rows, kPlaneAlignment),
                                            layout.add<int64_t>(uses_high(attribute.storage) ? rows : 0),
                                            layout.add<uint8_t>(rows)};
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

uint8_t* Lane::reserve(size_t bytes) {
    bytes += kOverreadBytes;
    if (bytes > capacity_) {
        memory_.reset();
        capacity_ = 0;
        const size_t roomy = align_up(bytes + bytes / 4, size_t{4} << 20);
        memory_ = context_.device().allocate(roomy);
        capacity_ = roomy;
    }
    return memory_.get();
}

void Lane::start(Slot& slot, Doorbell& bell) {
    slot_ = &slot;
    start_streamed();
    rings_ = stream_->end(bell);
}

void Lane::start_streamed() {
    const Request& request = slot_->request;
    uint8_t* buffer = context_.queue().buffer(*slot_);
    const bool in_place = request.source == Request::Source::kPagesInPlace;
    const bool stages_pages = !context_.device().description().shares_host_memory;

    Job job{};
    job.page_count = request.pages.count;
    job.attribute_count = request.attributes.count;
    job.part_count = 1;
    job.tile_count = tiles_spanned(0, request.items.count);

    BlockLayout layout;
    layout.add<uint8_t>(request.input_bytes);
    const auto copies = layout.add<uint8_t>(stages_pages ? size_t{job.page_count} * kPageBytes : 0, kPlaneAlignment);
    const auto bitmaps = layout.add<uint32_t>(size_t{2} * job.tile_count * kTileWords, kPlaneAlignment);
    const DeformedColumns columns(request, buffer, layout);
    uint8_t* memory = reserve(layout.size());

    columns.describe(*at_offset<Segment>(buffer, request.segment.offset), memory);
    *request.parts.in(buffer) = {at_offset<Segment>(memory, request.segment.offset), nullptr, 0, request.items.count};
    *request.first_tiles.in(buffer) = 0;
    job.pages = request.pages.in(memory);
    job.items = request.items.in(memory);
    job.attributes = request.attributes.in(memory);
    job.page_source = in_place ? context_.shared_buffers() : request.copies.in(context_.mapped_buffer(*slot_));
    job.page_copies = stages_pages ? copies.in(memory) : nullptr;
    job.selected = bitmaps.in(memory);
    for (uint32_t i = 0; i < kMaxColumns; ++i) job.column_slots[i] = static_cast<uint8_t>(i);

    stream_->mark(Stream::kStart);
    stream_->copy_in(memory, buffer, request.input_bytes);
    if (stages_pages && in_place) stream_->launch(Kernel::kGather, job, job.page_count);
    if (stages_pages && !in_place) stream_->copy_in(job.page_copies, request.copies.in(buffer), copies.bytes());
    stream_->mark(Stream::kCopiedIn);
    job.parts = request.parts.in(memory);
    stream_->launch(Kernel::kDeform, job, job.page_count);
    qualify(job);
    stream_->mark(Stream::kComputed);
    if (bitmaps.count > 0) stream_->copy_out(request.result.in(buffer), job.selected, bitmaps.bytes());
}

// The job must have its parts, its tiles and room for both bitmaps.
void Lane::qualify(Job& job) {
    const auto& program = *at_offset<Program>(context_.queue().buffer(*slot_), 0);
    const DeviceDescription& device = context_.device().description();
    job.program = at_offset<Program>(memory_.get(), 0);
    job.first_tiles = slot_->request.first_tiles.in(memory_.get());
    job.undecided = job.selected + size_t{job.tile_count} * kTileWords;
    job.batch_rows = device.max_batch_rows;
    while (job.batch_rows > 32 && evaluate_shared_bytes(program, job.batch_rows) > device.preferred_shared_bytes) {
        job.batch_rows -= 32;
    }
    stream_->launch(Kernel::kSelect, job, job.tile_count);
    if (program.instructions.count > 0) {
        stream_->launch(Kernel::kEvaluate, job, job.tile_count, evaluate_shared_bytes(program, job.batch_rows));
    }
}

bool Lane::poll() {
    if (!stream_->has_ended()) return false;
    report();
    return true;
}

void Lane::report() {
    const Request& request = slot_->request;
    slot_->report = {
        context_.id(),
        {slot_->start_time.load() - slot_->queued_time.load(), stream_->between(Stream::kStart, Stream::kCopiedIn),
         stream_->between(Stream::kCopiedIn, Stream::kComputed), stream_->between(Stream::kComputed, Stream::kEnd)}};
    DeviceStatus& status = context_.status();
    status.count(kChunks);
    status.count(kRowsScanned, request.items.count);
    status.count(kPagesStreamed, request.pages.count);
    if (request.source == Request::Source::kPagesInPlace) status.count(kPagesInPlace, request.pages.count);
}

}  // namespace pg_gpu
