#include "src/feed/resident_source.h"

#include "src/plan/scan_plan.h"
#include "src/runtime/shared_state.h"
#include "src/runtime/waiting.h"

namespace pg_gpu {
namespace {

constexpr size_t kLeastRoom = size_t{32} << 10;
constexpr size_t kMostRoom = size_t{8} << 20;
constexpr double kFairShareBytes = 128 << 10;  // of rows, in the last windows of a parallel scan
constexpr uint32_t kNarrowestShare = 2048;    // blocks: a smaller window is not worth giving to another process or core
constexpr uint32_t kWidestWindow = 1U << 22;  // which bounds the device's bitmaps and row counts

size_t most_room() { return std::min(kMostRoom, max_lease_bytes()); }

}  // namespace

ResidentSource::ResidentSource(const ScanContext& scan, const ScanMap& map, const ScanOutputs& outputs, uint32_t device,
                               std::atomic<uint32_t>& next_block, Expectation expected)
    : scan_(scan),
      next_block_(next_block),
      processes_(expected.processes),
      expected_bytes_per_block_(expected.row_bytes / map.end_block),
      bytes_per_block_(expected_bytes_per_block_) {
    for (const ScanMap::Resident& resident : map[map.residents]) {
        if (resident.device == device)
            end_block_ = std::max(end_block_, std::min(resident.last_block + 1, scan.stop_block));
    }
    // A GPU is filled by one chunk. The CPU device gives each chunk one core.
    const DeviceStatus& status = queue().devices[device];
    const uint32_t cores = status.kind == DeviceKind::kCpu ? std::min(available_cores(), status.channels.load()) : 1;
    const uint32_t shares = std::max(cores, expected.processes);
    widest_ = std::clamp(divide_up(end_block_, windows_for(shares)), kNarrowestShare, kWidestWindow);
    const bool starts_small =
        scan.may_stop_early && (status.kind == DeviceKind::kCpu || expected.row_bytes > kLeastRoom);
    ramp_ = scan.work.is_provisional() ? 1 : starts_small ? 256 : kWidestWindow;
    if (ramp_ == kWidestWindow) depth_ = divide_up(cores, expected.processes);
    for (uint32_t i = 0; i <= divide_up(cores, expected.processes); ++i) {
        stages_.push_back({make<ResidentChunk>(scan, map, outputs, device), {}, 0, {}});
    }
}

uint32_t ResidentSource::window_size() const {
    const double fitting = static_cast<double>(most_room()) / 2 / std::max(bytes_per_block_, 1e-6);
    return static_cast<uint32_t>(std::clamp<double>(fitting, 1, std::min(widest_, ramp_)));
}

// Claims of many rows narrow towards the end of a parallel scan, so that its processes finish together. Rows that were
// expected and have not come may all lie there.
uint32_t ResidentSource::claim_size(uint32_t blocks_left) const {
    const uint32_t most = std::min(window_size(), blocks_left);
    if (processes_ == 1) return most;
    const double least = kFairShareBytes / std::max({bytes_per_block_, expected_bytes_per_block_, 1e-6});
    return static_cast<uint32_t>(std::clamp<double>(std::max(blocks_left / (4.0 * processes_), least), 1, most));
}

size_t ResidentSource::room_for(Window window) const {
    return static_cast<size_t>(std::clamp<double>(2 * bytes_per_block_ * window.size(), kLeastRoom, most_room()));
}

void ResidentSource::submit_more() {
    while (count_ < depth_) {
        Window window{next_block_, 0};
        do {
            if (window.first >= end_block_) return;
            window.end = window.first + claim_size(end_block_ - window.first);
        } while (!next_block_.compare_exchange_weak(window.first, window.end));
        ramp_ = std::min(ramp_ * 16, kWidestWindow);
        Stage& next = stage(count_++);
        next = {next.chunk, window, window.end, {}};
        if (!next.chunk->submit(window, room_for(window), *this)) return;  // it is tried again in its turn
    }
}

void ResidentSource::harvest(Stage& one) {
    one.outcome = one.chunk->harvest();
    if (one.outcome == ResidentChunk::Outcome::kFailed) return;
    const double measured = static_cast<double>(one.chunk->needed_bytes()) / one.window.size();
    // What overflowed may not have counted its strings. A few blocks say little about the rest.
    const bool overflowed = one.outcome == ResidentChunk::Outcome::kTooLarge;
    bytes_per_block_ =
        overflowed ? std::max(measured, 2 * bytes_per_block_) : std::max(measured, bytes_per_block_ / 32);
}

// Brings the first stage to where some rows of it, or none, can be consumed.
void ResidentSource::run_front() {
    Stage& first = front();
    Doorbell silent;
    const Instant deadline = Clock::now() + std::chrono::milliseconds(200);
    while (first.outcome != ResidentChunk::Outcome::kDone) {
        if (first.outcome == ResidentChunk::Outcome::kFailed) return fall_back();
        if (first.chunk->is_in_flight()) {
            const bool was_smallest = first.window.size() == 1 && room_for(first.window) == most_room();
            harvest(first);
            if (was_smallest && first.outcome != ResidentChunk::Outcome::kDone) return fall_back();
            continue;
        }
        first.outcome.reset();
        first.window.end = first.window.first + std::min(window_size(), first.end - first.window.first);
        if (first.chunk->submit(first.window, room_for(first.window), *this)) continue;
        // The queue is full. Waiting a little is far cheaper than streaming.
        if (Clock::now() > deadline) return fall_back();
        settle();
        doze(silent, silent.rings(), WaitReason::kChunk, std::chrono::microseconds(500));
    }
}

void ResidentSource::fall_back() {
    if (fallback_memory_ == nullptr) {
        fallback_memory_ = AllocSetContextCreate(CurrentMemoryContext, "GpuScan fallback", ALLOCSET_DEFAULT_SIZES);
    }
    const InContext in(fallback_memory_);
    Stage& first = front();
    first.window.end = first.end;
    const RunList* blocks = make<RunList>(first.chunk->blocks_of(first.window));
    fallback_ = make<StreamSource>(scan_, *make<BlockSupply>(blocks->runs, *make<std::atomic<uint32_t>>(0)), nullptr);
    scan_.statistics.add(Measure::kFallbacks);
}

void ResidentSource::end_fallback() {
    if (fallback_ == nullptr) return;
    std::exchange(fallback_, nullptr)->close();
    MemoryContextReset(fallback_memory_);
}

bool ResidentSource::has_row() const {
    if (fallback_ != nullptr) return fallback_->has_row();
    return is_consuming_ && !front().chunk->rows().is_empty();
}

Position ResidentSource::position() const {
    if (fallback_ != nullptr) return std::min(fallback_->position(), position_of(front().window.end));
    if (has_row()) return front().chunk->rows().position();
    if (is_consuming_ && (count_ > 1 || front().window.end < front().end)) return position_of(front().window.end);
    if (!is_consuming_ && count_ > 0) return position_of(front().window.first);
    const BlockNumber block = next_block_;
    return block < end_block_ ? position_of(block) : kEndOfHeap;
}

void ResidentSource::advance() {
    if (fallback_ != nullptr && fallback_->position() != kEndOfHeap) return fallback_->advance();
    end_fallback();
    if (std::exchange(is_consuming_, false)) {
        Stage& first = front();
        first = {first.chunk, {first.window.end, first.end}, first.end, {}};
        if (first.window.size() == 0) {
            first_ = (first_ + 1) % stages_.size();
            --count_;
            depth_ = std::min(depth_ * 2, stages_.size());
        }
    }
    submit_more();
    if (count_ == 0) return;
    run_front();
    is_consuming_ = true;
}

Checked ResidentSource::take(TupleTableSlot* slot) {
    return fallback_ != nullptr ? fallback_->take(slot) : front().chunk->rows().take(slot);
}

void ResidentSource::settle() {
    for (size_t i = 0; i < count_; ++i) {
        if (stage(i).chunk->is_in_flight()) harvest(stage(i));
    }
}

void ResidentSource::close() {
    end_fallback();
    for (const Stage& one : stages_) one.chunk->abandon();
}

}  // namespace pg_gpu
