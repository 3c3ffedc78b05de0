#include "src/service/lane.h"

#include <utility>

#include "kernels/scan/evaluate.h"
#include "src/service/crashes.h"

namespace pg_gpu {

bool Lane::start(Slot& slot, Doorbell& bell) {
    const DeviceCall call(context_.id());
    slot_ = &slot;
    stream_.serve(slot);
    bell_ = &bell;
    is_packing_ = false;
    report() = {};
    report().device = context_.id();
    report().timings.queue = slot.progress_time.load() - slot.queued_time.load();
    job_ = {};
    job_.column_count = request().column_count;
    std::copy(request().storages.begin(), request().storages.end(), job_.storages);
    const Request::Source source = request().source;
    if (!(Request::is_streamed(source)           ? start_streamed()
          : source == Request::Source::kResident ? start_resident()
                                                 : start_probe())) {
        end_use();
        return false;
    }
    rings_ = stream_.end(bell);
    return true;
}

// The input goes to the start of the lane's memory.
void Lane::copy_input() {
    job_.program = at_offset<Program>(memory_.get(), 0);
    job_.parts = request().parts.in(memory_.get());
    job_.first_tiles = request().first_tiles.in(memory_.get());
    stream_.mark(Stream::kStart);
    stream_.copy_in(memory_.get(), buffer(), request().input_bytes);
}

uint32_t Lane::evaluating_workers() const {
    return std::min(job_.tile_count, context_.device().description().evaluating_workers);
}

uint32_t Lane::batch_rows() const {
    // With one row to a lane, each row has as much scratch memory as a heap tuple can hold, and a search is soon over.
    constexpr uint32_t kLeast = 32;
    const DeviceDescription& device = context_.device().description();
    uint32_t rows = program().makes_strings || program().searches ? kLeast : device.max_batch_rows;
    // But such a batch pays so much for dispatch that it is better to have fewer warps resident.
    const auto most_bytes = [&] { return device.preferred_shared_bytes * (rows > 2 * kLeast ? 2 : 3) / 2; };
    while (rows > kLeast && evaluate_shared_bytes(program(), rows) > most_bytes()) rows -= kLeast;
    return rows;
}

Lane::QualifierMemory Lane::plan_qualifier(BlockLayout& layout) {
    job_.batch_rows = batch_rows();
    // A launch is rounded up to whole blocks.
    const size_t workers = program().instructions.count > 0 ? evaluating_workers() + kMaxBlockWarps : 0;
    return {layout.add<uint32_t>(size_t{2} * job_.tile_count * kTileWords, kAlignment),
            layout.add<uint8_t>(program().makes_strings ? workers * Scratch::kBytes : 0, kAlignment),
            layout.add<uint8_t>(workers * evaluate_shared_bytes(program(), job_.batch_rows), kAlignment),
            plan_finish(layout)};
}

void Lane::qualify(const QualifierMemory& memory) {
    job_.selected = memory.bitmaps.in(memory_.get());
    job_.undecided = job_.selected + size_t{job_.tile_count} * kTileWords;
    job_.scratch = memory.scratch.in(memory_.get());
    job_.saved_workspaces = memory.saved_workspaces.in(memory_.get());
    prepare_finish(memory.finish);
    stream_.launch(Kernel::kSelect, job_, job_.tile_count);
    if (program().instructions.count > 0) evaluate();
    finish();
}

void Lane::evaluate() {
    stream_.launch(program().is_basic ? Kernel::kEvaluateBasic : Kernel::kEvaluate, job_, evaluating_workers(),
                   evaluate_shared_bytes(program(), job_.batch_rows));
}

void Lane::end_use() {
    if (use_ != 0) context_.store().end_use(std::exchange(use_, 0));
}

bool Lane::poll() {
    const DeviceCall call(context_.id());
    if (!stream_.has_ended()) return false;
    if (has_succeeded()) {
        note_timings();
        is_packing_ = !is_packing_ && request().keeps && slot_->is_wanted() && start_packing();
        if (is_packing_) return false;
        if (request().source != Request::Source::kProbe) count_chunk();
    }
    end_use();
    probe_memory_.reset();
    return true;
}

void Lane::note_timings() {
    Timings& timings = report().timings;
    if (is_packing_) {
        timings.kernel += stream_.between(Stream::kStart, Stream::kEnd);
    } else {
        timings.copy_in = stream_.between(Stream::kStart, Stream::kCopiedIn);
        timings.kernel = stream_.between(Stream::kCopiedIn, Stream::kComputed);
        timings.copy_out = stream_.between(Stream::kComputed, Stream::kEnd);
    }
}

// The backend counts a resident chunk's rows and pages, since it alone knows whether it must be run again.
void Lane::count_chunk() const {
    DeviceStatus& status = context_.status();
    context_.has_worked.store(true, std::memory_order_relaxed);
    status.count(kChunks);
    status.count(kRowsScanned, request().items.count);
    status.count(kPagesStreamed, request().pages.count);
    if (request().source == Request::Source::kPagesInPlace) status.count(kPagesInPlace, request().pages.count);
    status.count(kBytesIn, request().input_bytes + uint64_t{request().pages.count} * kPageBytes);
    status.count(kKernelNanoseconds, std::chrono::nanoseconds(report().timings.kernel).count());
}

}  // namespace pg_gpu
