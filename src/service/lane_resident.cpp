// A chunk of segments that are on the device already: qualify, and send back the selected rows.
#include "kernels/scan/emit.h"
#include "src/service/lane.h"

namespace pg_gpu {
namespace {

// A segment's pages that lie in a window of blocks, and how many of them, and of their rows, count.
struct Overlap {
    Overlap(const StoredSegment& segment, const Request& request, const PageMask* live) {
        const std::vector<uint32_t>& blocks = segment.blocks;
        const bool is_inside = request.first_block <= blocks.front() && blocks.back() < request.end_block;
        const auto page_at = [&](uint32_t block) {
            return static_cast<uint32_t>(std::lower_bound(blocks.begin(), blocks.end(), block) - blocks.begin());
        };
        const uint32_t first = is_inside ? 0 : page_at(request.first_block);
        const uint32_t end = is_inside ? static_cast<uint32_t>(blocks.size()) : page_at(request.end_block);
        first_row = segment.first_rows[first];
        end_row = segment.first_rows[end];
        pages = end - first;
        rows = end_row - first_row;
        if (live == nullptr) return;
        live->for_each_clear(first, end, [&](uint32_t page) {
            --pages;
            rows -= segment.first_rows[page + 1] - segment.first_rows[page];
        });
    }

    uint32_t first_row;
    uint32_t end_row;
    uint32_t pages;
    uint32_t rows;
};

}  // namespace

// Fills in the parts, leaving out segments that the range tests rule out whole. Their masks' addresses are for now
// in the chunk's buffer.
bool Lane::list_parts() {
    const Request& chunk = request();
    const std::span tests(program().tests.in(&program()), program().tests.count);
    const std::span uses(chunk.uses.in(buffer()), chunk.uses.count);
    return context_.store().visit(uses, [&](const SegmentUse& use, const StoredSegment& segment) {
        const PageMask* live = use.mask == SegmentUse::kAllPages ? nullptr : &chunk.masks.in(buffer())[use.mask];
        const Overlap overlap(segment, chunk, live);
        const bool may_match = std::all_of(tests.begin(), tests.end(), [&](const RangeTest& test) {
            return may_pass(test, segment.columns.at(chunk.column_slots[test.column]));
        });
        (may_match ? report().pages_resident : report().pages_skipped) += overlap.pages;
        report().rows += overlap.rows;
        if (!may_match || overlap.rows == 0) return;
        chunk.parts.in(buffer())[job_.part_count] = {at_offset<Segment>(segment.memory.start, 0),
                                                     live == nullptr ? nullptr : live->words.data(), overlap.first_row,
                                                     overlap.end_row};
        chunk.first_tiles.in(buffer())[job_.part_count++] = job_.tile_count;
        job_.tile_count += tiles_spanned(overlap.first_row, overlap.end_row);
    });
}

bool Lane::start_resident() {
    const Request& chunk = request();
    use_ = context_.store().begin_use();
    if (!list_parts()) return false;
    report().parts = job_.part_count;

    BlockLayout layout;
    layout.add<uint8_t>(chunk.input_bytes);
    const QualifierMemory qualifier = plan_qualifier(layout);
    const auto tile_runs = layout.add<RowRun>(job_.tile_count, kAlignment);
    const auto result = layout.add<uint8_t>(is_host() ? 0 : chunk.result.count, kAlignment);
    uint8_t* memory = memory_.reserve(layout.size());
    if (memory == nullptr) return false;

    for (Part& part : std::span(chunk.parts.in(buffer()), job_.part_count)) {
        if (part.live_pages == nullptr) continue;
        part.live_pages = at_offset<uint32_t>(memory, address_of(part.live_pages) - address_of(buffer()));
    }
    *chunk.totals.in(buffer()) = {};
    std::copy(chunk.column_slots.begin(), chunk.column_slots.end(), job_.column_slots);
    std::copy(chunk.outputs.begin(), chunk.outputs.end(), job_.outputs);
    job_.output_count = chunk.output_count;
    job_.tile_runs = tile_runs.in(memory);
    job_.totals = chunk.totals.in(memory);
    job_.delivered = chunk.result.in(context_.mapped(buffer()));
    job_.result = is_host() ? job_.delivered : result.in(memory);
    job_.result_bytes = chunk.result.count;

    constexpr uint32_t kDeliverWarps = 128;
    copy_input();
    stream_.mark(Stream::kCopiedIn);
    if (job_.part_count > 0) {
        qualify(qualifier);
        stream_.launch(Kernel::kCount, job_, job_.part_count);
        stream_.launch(Kernel::kEmit, job_, job_.tile_count, kEmitSharedBytes);
    }
    stream_.mark(Stream::kComputed);
    stream_.launch(Kernel::kDeliver, job_, kDeliverWarps);
    return true;
}

}  // namespace pg_gpu
