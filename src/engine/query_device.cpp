#include "src/engine/query_device.h"

#include "src/cache/eligibility.h"

namespace pg_gpu {
namespace {

constexpr size_t kMostCounters = 8192;
constexpr size_t kUploadBlockBytes = size_t{128} << 10;
constexpr size_t kMostCopiedBytes = size_t{1} << 20;  // each way in one step, beside one more piece of this size

}  // namespace

QueryDevice::QueryDevice(uint32_t id, ScanStatistics& statistics, bool counts_are_secret)
    : id_(id),
      statistics_(statistics),
      counts_are_secret_(counts_are_secret),
      displaces_cache_(!OidIsValid(limited_role())),
      memory_(QueryMemory::create()) {}

void QueryDevice::open(uint64_t expected_bytes) {
    begin_pass();
    const char* refusal = memory_->admission.enter(id_, expected_bytes + arenas_.front().next_block_bytes);
    if (refusal != nullptr) fail_by_chance(refusal);
    generation_ = queue().generation;
    first_use_ = directory().clock + 1;
    // The one more is for an upload of zeros, which is in whole wide words.
    counters_ = allocate_zeros<uint64_t>(kMostCounters + 1);
    counters(sizeof(QueryFaults) / sizeof(uint64_t));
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

// A few zeros travel with the programs, which spares a launch.
uint8_t* QueryDevice::allocate_zero_bytes(size_t bytes, Use use) {
    static constexpr std::array<uint8_t, 8192> kZeros{};
    if (bytes <= kZeros.size()) return upload_bytes({kZeros.data(), bytes});
    uint8_t* memory = allocate_bytes(bytes, use);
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
    Region& small = arenas_[arena_].upload_block;
    if (is_small && size >= small.left) small = {allocate_bytes(kUploadBlockBytes, Use::kSearched), kUploadBlockBytes};
    if (!is_working_) return nullptr;
    uint8_t* memory = is_small ? small.take(size) : allocate_bytes(size, Use::kRows);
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

void QueryDevice::forget_counters_from(size_t first) {
    if (!is_working_ || first == counts_.size()) return;
    std::fill(counts_.begin() + static_cast<ptrdiff_t>(first), counts_.end(), 0);
    stage(at_offset<uint8_t>(counters_ + first, 0),
          {at_offset<uint8_t>(&counts_[first], 0), (counts_.size() - first) * sizeof(uint64_t)});
    counts_.resize(first);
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
            return CommandRequest{memory_->blocks.front().handle, commands, counts_are_secret_};
        },
        [&](const uint8_t* buffer, const Report& report) {
            statistics_.add(report);
            for (size_t i = 0; i < downloads.size(); ++i)
                memcpy(deliveries_[i].to, downloads[i].to.in(buffer), deliveries_[i].bytes);
        });
    if (!has_succeeded) fail_by_chance(kDeviceFailed);
    const auto found = read_unaligned<QueryFaults>(at_offset<uint8_t>(counts_.data(), 0));
    if (found.has_collision != 0) fail_by_chance("two keys have the same hash");
    if (found.is_undecided != 0) fail(kLeftUndecided);
    staged_.clear();
    uploads_.clear();
    commands_.clear();
    deliveries_.clear();
    delivered_bytes_ = 0;
}

}  // namespace pg_gpu
