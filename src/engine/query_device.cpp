#include "src/engine/query_device.h"

#include "src/cache/eviction.h"
#include "src/runtime/releases.h"

extern "C" {
#include "lib/ilist.h"
#include "utils/resowner.h"
}

namespace pg_gpu {

// Not in the query's own memory, which an abort may free first.
struct QueryMemory {
    dlist_node node;
    ResourceOwner owner;
    Vector<SegmentHandle> blocks;  // the first is the guard of its commands

    void release() {
        for (const SegmentHandle block : blocks) queue().segments.release(block);
        dlist_delete(&node);
        this->~QueryMemory();
        pfree(this);
    }
};

namespace {

constexpr size_t kAlignment = 128;
constexpr size_t kMostCounters = 8192;
constexpr size_t kUploadBlockBytes = size_t{128} << 10;
constexpr size_t kMostCopiedBytes = size_t{1} << 20;  // each way in one step, beside one more piece of this size

dlist_head all_memory = DLIST_STATIC_INIT(all_memory);

void release_resources() {
    for_each_in<QueryMemory>(all_memory, [](QueryMemory& memory) {
        if (memory.owner == CurrentResourceOwner) memory.release();
    });
}

}  // namespace

std::optional<uint32_t> QueryDevice::choose() {
    std::optional<uint32_t> chosen;
    for (uint32_t id = 0; id < devices().size(); ++id) {
        if (!devices()[id].is_ready()) continue;
        if (devices()[id].kind == DeviceKind::kCuda) return id;
        if (!chosen) chosen = id;
    }
    return chosen;
}

QueryDevice::QueryDevice(uint32_t id, ScanStatistics& statistics, bool counts_are_secret)
    : id_(id),
      first_use_(directory().clock + 1),
      statistics_(statistics),
      counts_are_secret_(counts_are_secret),
      next_block_bytes_(std::clamp<size_t>(queue().devices[id].memory_limit / 256, size_t{1} << 20, size_t{32} << 20)) {
    release_with_owner(Resource::kQueryMemory, release_resources);
    {
        const InContext in(TopMemoryContext);
        memory_ = make<QueryMemory>();
        memory_->owner = CurrentResourceOwner;
        dlist_push_tail(&all_memory, &memory_->node);
    }
    counters_ = allocate_zeros<uint64_t>(kMostCounters);
    counters();
    if (generation_ != queue().generation) fail_by_chance(kDeviceFailed);
}

void QueryDevice::close() { std::exchange(memory_, nullptr)->release(); }

void QueryDevice::fail(const char* reason) {
    would_fail_again_ = would_fail_again_ || is_working_;
    fail_by_chance(reason);
}

void QueryDevice::fail_by_chance(const char* reason) {
    if (std::exchange(is_working_, false)) failure_ = reason;
}

// A small query is short of memory only while others run.
void QueryDevice::fail_for_memory() {
    const DeviceStatus& status = queue().devices[id_];
    if (!status.is_ready()) return fail_by_chance(kDeviceFailed);
    constexpr const char* kReason = "the device has too little memory";
    allocated_ > status.memory_limit / 4 ? fail(kReason) : fail_by_chance(kReason);
}

bool QueryDevice::acquire(size_t bytes) {
    constexpr int kMostWaits = 200;
    for (int waits = 0; !lease_.acquire(std::max<size_t>(bytes, 1), 0, *this); ++waits) {
        if (waits == kMostWaits || bytes > max_lease_bytes()) {
            fail_by_chance("the queue has no room");
            return false;
        }
        pg_usleep(1000);
        CHECK_FOR_INTERRUPTS();
    }
    return true;
}

void QueryDevice::adopt(SegmentHandle segment) {
    if (segment == 0) return fail_for_memory();
    memory_->blocks.push_back(segment);
}

uint8_t* QueryDevice::request_block(size_t bytes) {
    uint8_t* address = nullptr;
    exchange(
        0, [&](uint8_t* /*buffer*/) { return MemoryRequest{bytes}; },
        [&](const uint8_t* /*buffer*/, Report& report) {
            adopt(report.segment);
            report.segment = 0;
            address = report.address;
        });
    return address;
}

uint8_t* QueryDevice::Region::take(size_t bytes) {
    left -= bytes;
    return std::exchange(next, next + bytes);
}

uint8_t* QueryDevice::allocate_bytes(size_t bytes) {
    bytes = align_up(std::max<size_t>(bytes, 1), kAlignment);
    if (!is_working_) return nullptr;
    allocated_ += bytes;
    if (bytes <= block_.left) return block_.take(bytes);
    const size_t limit = queue().devices[id_].memory_limit;
    if (bytes < next_block_bytes_ / 2) {
        if (uint8_t* block = request_block(next_block_bytes_)) {
            block_ = {block, next_block_bytes_};
            if (next_block_bytes_ < std::min(limit / 64, size_t{256} << 20)) next_block_bytes_ *= 2;
            return block_.take(bytes);
        }
    }
    // The cache gives memory back only in whole slabs, so it can take a few rounds.
    uint8_t* block = request_block(bytes);
    while (block == nullptr && is_working_ && allocated_ < limit && queue().devices[id_].is_ready() &&
           evict_for_query(id_, std::max(bytes, limit / 64), first_use_))
        block = request_block(bytes);
    if (block == nullptr) fail_for_memory();
    return block;
}

// A few zeros travel with the programs, which spares a launch.
uint8_t* QueryDevice::allocate_zero_bytes(size_t bytes) {
    static constexpr std::array<uint8_t, 8192> kZeros{};
    if (bytes <= kZeros.size()) return upload_bytes({kZeros.data(), bytes});
    uint8_t* memory = allocate_bytes(bytes);
    const ClearTask task{at_offset<WideWord>(memory, 0), divide_up(bytes, sizeof(WideWord))};
    launch(task, task.items());
    return memory;
}

void QueryDevice::stage(uint8_t* to, std::span<const uint8_t> bytes) {
    if (staged_.size() > kMostCopiedBytes / sizeof(WideWord) || uploads_.size() == kMaxCommands) send();
    const size_t offset = staged_.size() * sizeof(WideWord);
    if (uploads_.empty() || uploads_.back().to + uploads_.back().from.count != to)
        uploads_.push_back({to, {offset, 0}});
    staged_.resize(staged_.size() + divide_up(bytes.size(), sizeof(WideWord)));
    std::ranges::copy(bytes, at_offset<uint8_t>(staged_.data(), offset));
    uploads_.back().from.count += align_up(bytes.size(), sizeof(WideWord));
}

uint8_t* QueryDevice::upload_bytes(std::span<const uint8_t> bytes) {
    const size_t size = align_up(bytes.size(), sizeof(WideWord));
    const bool is_small = size <= kUploadBlockBytes / 2;
    if (is_small && size >= upload_block_.left) upload_block_ = {allocate_bytes(kUploadBlockBytes), kUploadBlockBytes};
    if (!is_working_) return nullptr;
    uint8_t* memory = is_small ? upload_block_.take(size) : allocate_bytes(size);
    for (size_t done = 0; done < bytes.size() && is_working_; done += kMostCopiedBytes)
        stage(memory + done, bytes.subspan(done, std::min(kMostCopiedBytes, bytes.size() - done)));
    return memory;
}

uint64_t* QueryDevice::counters(size_t count) {
    if (counts_.size() + count > kMostCounters) fail("the query needs too many counts");
    if (!is_working_) return nullptr;
    counts_.resize(counts_.size() + count);
    return counters_ + counts_.size() - count;
}

uint64_t QueryDevice::read(const uint64_t* counter) {
    flush();
    return is_working_ ? counts_[counter - counters_] : 0;
}

void QueryDevice::add(const Command& command) {
    if (commands_.size() == kMaxCommands) flush();
    if (is_working_) commands_.push_back(command);
}

void QueryDevice::launch(const Kernels::Task& task, size_t work_items, uint32_t shared_bytes) {
    if (work_items > 0)
        add(Launch{task, static_cast<uint32_t>(std::min<size_t>(work_items, UINT32_MAX)), shared_bytes, true});
}

void QueryDevice::interpret(const EvaluateTask& task, const Program& header) { add(Interpret{task, header}); }

void QueryDevice::download(uint8_t* to, const uint8_t* from, size_t bytes) {
    for (size_t done = 0; done < bytes && is_working_; done += kMostCopiedBytes) {
        if (delivered_bytes_ > kMostCopiedBytes) flush();
        deliveries_.push_back({to + done, from + done, std::min(kMostCopiedBytes, bytes - done)});
        delivered_bytes_ += deliveries_.back().bytes;
    }
}

void QueryDevice::flush() {
    CHECK_FOR_INTERRUPTS();
    if (!commands_.empty() || !deliveries_.empty()) send();
}

// Uploads go first, since no command changes their memory, and downloads last.
void QueryDevice::send() {
    if (!is_working_) return;
    deliveries_.push_back(
        {at_offset<uint8_t>(counts_.data(), 0), at_offset<uint8_t>(counters_, 0), counts_.size() * sizeof(uint64_t)});
    BlockLayout layout;
    const size_t staged_bytes = layout.add<WideWord>(staged_.size()).bytes();
    Vector<Download> downloads;
    for (const Delivery& delivery : deliveries_)
        downloads.push_back({layout.add<uint8_t>(delivery.bytes), delivery.from});
    const auto commands = layout.add<Command>(uploads_.size() + commands_.size() + downloads.size());
    const bool has_succeeded = exchange(
        layout.size(),
        [&](uint8_t* buffer) {
            std::copy_n(at_offset<uint8_t>(staged_.data(), 0), staged_bytes, buffer);
            Command* next = std::uninitialized_copy(uploads_.begin(), uploads_.end(), commands.in(buffer));
            next = std::uninitialized_copy(commands_.begin(), commands_.end(), next);
            std::uninitialized_copy(downloads.begin(), downloads.end(), next);
            return CommandRequest{memory_->blocks.front(), commands, counts_are_secret_};
        },
        [&](const uint8_t* buffer, const Report& report) {
            statistics_.add(report);
            for (size_t i = 0; i < downloads.size(); ++i)
                memcpy(deliveries_[i].to, downloads[i].to.in(buffer), deliveries_[i].bytes);
        });
    if (!has_succeeded) fail_by_chance(kDeviceFailed);
    if (counts_.front() != 0) fail(kLeftUndecided);
    staged_.clear();
    uploads_.clear();
    commands_.clear();
    deliveries_.clear();
    delivered_bytes_ = 0;
}

}  // namespace pg_gpu
