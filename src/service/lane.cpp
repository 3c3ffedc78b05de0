#include "src/service/lane.h"

#include <utility>

#include "kernels/evaluate.h"
#include "src/service/crashes.h"

namespace pg_gpu {

uint8_t* Lane::reserve(size_t bytes) {
    bytes += kOverreadBytes;
    if (bytes <= capacity_) return memory_.get();
    memory_.reset();
    context_.status().lane_bytes -= std::exchange(capacity_, 0);
    try {
        const size_t roomy = align_up(bytes + bytes / 4, size_t{4} << 20);
        memory_ = context_.device().allocate(roomy);
        context_.status().lane_bytes += capacity_ = roomy;
    } catch (const OutOfDeviceMemory& error) {
        context_.status().last_error.assign(error.what());
    }
    return memory_.get();
}

bool Lane::start(Slot& slot, Doorbell& bell) {
    const DeviceCall call(context_.id());
    slot_ = &slot;
    bell_ = &bell;
    is_packing_ = false;
    report() = {};
    report().device = context_.id();
    report().timings.queue = slot.start_time.load() - slot.queued_time.load();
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
    rings_ = stream_->end(bell);
    return true;
}

// The input goes to the start of the lane's memory.
void Lane::copy_input() {
    job_.program = at_offset<Program>(memory_.get(), 0);
    job_.parts = request().parts.in(memory_.get());
    job_.first_tiles = request().first_tiles.in(memory_.get());
    stream_->mark(Stream::kStart);
    stream_->copy_in(memory_.get(), buffer(), request().input_bytes);
}

uint32_t Lane::evaluating_workers() const {
    return std::min(job_.tile_count,
                    program().makes_strings ? context_.device().description().scratch_workers : UINT32_MAX);
}

Lane::QualifierMemory Lane::plan_qualifier(BlockLayout& layout) {
    // A launch is rounded up to whole blocks.
    const size_t workers = program().makes_strings ? evaluating_workers() + kMaxBlockWarps : 0;
    return {layout.add<uint32_t>(size_t{2} * job_.tile_count * kTileWords, kAlignment),
            layout.add<uint8_t>(workers * Scratch::kBytes, kAlignment), plan_finish(layout)};
}

void Lane::qualify(const QualifierMemory& memory) {
    const Program& program = this->program();
    const DeviceDescription& device = context_.device().description();
    job_.selected = memory.bitmaps.in(memory_.get());
    job_.undecided = job_.selected + size_t{job_.tile_count} * kTileWords;
    job_.scratch = memory.scratch.in(memory_.get());
    job_.batch_rows = program.makes_strings ? Scratch::kBatchRows : device.max_batch_rows;
    // A batch of one row to a lane pays so much for dispatch that it is better to have fewer warps resident.
    const auto most_bytes = [&] { return device.preferred_shared_bytes * (job_.batch_rows > 64 ? 2 : 3) / 2; };
    while (job_.batch_rows > 32 && evaluate_shared_bytes(program, job_.batch_rows) > most_bytes())
        job_.batch_rows -= 32;
    prepare_finish(memory.finish);
    stream_->launch(Kernel::kSelect, job_, job_.tile_count);
    if (program.instructions.count > 0) evaluate();
    finish();
}

void Lane::evaluate() {
    stream_->launch(program().is_basic ? Kernel::kEvaluateBasic : Kernel::kEvaluate, job_, evaluating_workers(),
                    evaluate_shared_bytes(program(), job_.batch_rows));
}

void Lane::end_use() {
    if (use_ != 0) context_.store().end_use(std::exchange(use_, 0));
}

bool Lane::poll() {
    const DeviceCall call(context_.id());
    if (!stream_->has_ended()) return false;
    Timings& timings = report().timings;
    if (is_packing_) {
        timings.kernel += stream_->between(Stream::kStart, Stream::kEnd);
    } else {
        timings.copy_in = stream_->between(Stream::kStart, Stream::kCopiedIn);
        timings.kernel = stream_->between(Stream::kCopiedIn, Stream::kComputed);
        timings.copy_out = stream_->between(Stream::kComputed, Stream::kEnd);
        is_packing_ = request().keeps && start_packing();
        if (is_packing_) return false;
    }
    end_use();
    probe_memory_.reset();
    if (request().source != Request::Source::kProbe) count_chunk();
    return true;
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
