// The steps of a whole query (src/queue/query_request.h).
#include "src/service/steps/interpreter_memory.h"
#include "src/service/steps/overlap.h"

namespace pg_gpu {
namespace {

class MemoryStep final : public Step {
public:
    MemoryStep(const Workplace& place, const MemoryRequest& request) : place_(place), request_(request) {}

    Start start() override {
        SegmentStore& store = place_.context.store();
        const StoredSegment* block = store.create({&request_.bytes, 1}, Tenant::kQuery, request_.tier);
        if (block == nullptr) {
            if (request_.displaces_cache) store.leave_more_to_queries(request_.bytes);
            place_.slot.report.frees_soon = store.frees_soon();
            return Start::kRefused;
        }
        place_.slot.report.segment = block->handle;
        place_.slot.report.address = block->start;
        return Start::kFinished;
    }

private:
    Workplace place_;
    const MemoryRequest& request_;
};

class PartsStep final : public Step {
public:
    PartsStep(const Workplace& place, const PartsRequest& request) : place_(place), request_(request) {}

    Start start() override {
        const std::span uses(request_.uses.in(place_.buffer()), request_.uses.count);
        const auto prefetch = [&](const SegmentUse& use, const StoredSegment& segment) {
            for (const ColumnPosition position : positions_of(use)) prefetch_column(segment, position);
        };
        const bool has_all =
            place_.context.store().visit(uses, prefetch, [&](const SegmentUse& use, const StoredSegment& segment) {
                add_part(use, segment, static_cast<uint32_t>(&use - uses.data()));
            });
        return has_all ? Start::kFinished : Start::kRefused;
    }

private:
    [[nodiscard]] std::span<const ColumnPosition> positions_of(const SegmentUse& use) const {
        return {request_.positions.in(place_.buffer()) + use.table * request_.shapes.count, request_.shapes.count};
    }

    void add_part(const SegmentUse& use, const StoredSegment& segment, uint32_t index) {
        uint8_t* buffer = place_.buffer();
        Report& report = place_.slot.report;
        const Overlap overlap(segment, use, request_.masks.in(buffer));
        report.rows += overlap.rows;
        if (overlap.rows == 0) return;
        Shape* shapes = request_.shapes.in(buffer);
        const std::span<const ColumnPosition> positions = positions_of(use);
        for (size_t i = 0; i < request_.shapes.count; ++i) {
            const PackedColumn& column = segment.columns.at(positions[i]);
            const StoredStrings own = StoredStrings::of(column);
            const StoredStrings strings = report.parts == 0 ? own : shapes[i].strings.with(own);
            shapes[i] = shapes[i].with(Shape::of(column), report.parts == 0);
            shapes[i].strings = strings;
        }
        request_.of_uses.in(buffer)[report.parts] = index;
        request_.parts.in(buffer)[report.parts++] = {at_offset<Segment>(segment.start, 0), nullptr, overlap.first_row,
                                                     overlap.end_row};
    }

    Workplace place_;
    const PartsRequest& request_;
};

class CommandStep final : public Step {
public:
    CommandStep(const Workplace& place, const CommandRequest& request)
        : place_(place),
          guard_(request.guard),
          is_secret_(request.is_secret),
          commands_(request.commands.in(place.buffer()), request.commands.count),
          use_(place.context.store().begin_use()) {}
    ~CommandStep() override { place_.context.store().end_use(use_); }

    Start start() override {
        if (!place_.context.store().holds(guard_)) return Start::kRefused;
        // The launches run one after another, so all can use the same memory.
        size_t bytes = 0;
        for (const Command& command : commands_) {
            BlockLayout layout;
            if (const auto* interpret = std::get_if<Interpret>(&command)) plans_.push_back(plan(*interpret, layout));
            bytes = std::max(bytes, layout.size());
        }
        place_.slot.report.lacks_memory = bytes > 0 && place_.memory.reserve(bytes) == nullptr;
        if (place_.slot.report.lacks_memory) return Start::kRefused;
        place_.stream.mark(Stream::kStart);
        for (const Command& command : commands_) std::visit([this](const auto& one) { issue(one); }, command);
        return Start::kIssued;
    }

    [[nodiscard]] bool has_phases() const override { return false; }

    void count() const override {
        DeviceStatus& status = place_.context.status();
        place_.context.has_worked.store(true, std::memory_order_relaxed);
        status.count(kKernelNanoseconds, std::chrono::nanoseconds(place_.slot.report.timings.kernel).count());
        if (is_secret_) return;
        status.count(kChunks);
        status.count(kBytesIn, bytes_in_);
        status.count(kBytesOut, bytes_out_);
    }

private:
    [[nodiscard]] InterpreterMemory plan(const Interpret& interpret, BlockLayout& layout) const {
        const uint32_t items = interpret.task.tile_count() << interpret.task.query.slice_shift;
        const uint32_t workers = std::min(items, place_.context.device().description().pooled_workers);
        return {place_.context, interpret.header, interpret.task.expanded,
                workers,        layout,           interpret.task.query.is_sink};
    }

    void issue(const Upload& upload) {
        place_.stream.copy_in(upload.to, upload.from.in(place_.buffer()), upload.from.count);
        bytes_in_ += upload.from.count;
    }

    void issue(const Download& download) {
        place_.stream.copy_out(download.to.in(place_.buffer()), download.from, download.to.count);
        bytes_out_ += download.to.count;
    }

    void issue(const Interpret& interpret) {
        place_.stream.launch(plans_[issued_plans_++].launch(interpret.task, place_.memory.get()));
    }

    void issue(const Launch& launch) { place_.stream.launch(launch); }

    Workplace place_;
    SegmentHandle guard_;
    bool is_secret_;
    std::span<const Command> commands_;
    uint64_t use_;  // of the segment store
    std::vector<InterpreterMemory> plans_;
    size_t issued_plans_ = 0;
    size_t bytes_in_ = 0;
    size_t bytes_out_ = 0;
};

}  // namespace

std::unique_ptr<Step> make_step(const Workplace& place, const MemoryRequest& request) {
    return std::make_unique<MemoryStep>(place, request);
}

std::unique_ptr<Step> make_step(const Workplace& place, const PartsRequest& request) {
    return std::make_unique<PartsStep>(place, request);
}

std::unique_ptr<Step> make_step(const Workplace& place, const CommandRequest& request) {
    return std::make_unique<CommandStep>(place, request);
}

}  // namespace pg_gpu
