// One query's use of a device: its memory, and the commands that it sends.
//
// Commands wait here until a result is needed, and then go together. Once anything has failed, every call does nothing
// and every count is zero, so callers need not check each step. The memory belongs to the resource owner that was
// current, so an abort gives it back. What the device has no room for goes to the host's tier, where kernels reach it
// too, only slower. query_memory.cpp has that part of the class.
#pragma once

#include "src/engine/query_memory.h"
#include "src/runtime/chunk_lease.h"
#include "src/runtime/scan_statistics.h"
#include "src/runtime/shared_state.h"

namespace pg_gpu {

inline constexpr const char* kDeviceFailed = "the device failed";
inline constexpr const char* kLeftUndecided = "the device left a value undecided";

class QueryDevice final : LeaseHolder {
public:
    QueryDevice(uint32_t id, ScanStatistics& statistics, bool counts_are_secret);
    // Waits for the query's turn.
    void open(uint64_t expected_bytes);
    void close();

    // Both keep the first reason. The first is for what the query or its data has caused, and so would cause again.
    void fail(const char* reason);
    void fail_by_chance(const char* reason);
    [[nodiscard]] bool would_fail_again() const { return would_fail_again_; }
    [[nodiscard]] const char* failure() const { return failure_; }
    [[nodiscard]] const bool& is_working() const { return is_working_; }

    [[nodiscard]] uint32_t id() const { return id_; }
    // Of the service that has its memory, and with which alone its commands can succeed.
    [[nodiscard]] uint32_t generation() const { return generation_; }
    [[nodiscard]] bool is_host() const { return queue().devices[id_].kind == DeviceKind::kCpu; }
    [[nodiscard]] uint32_t workers() const { return std::max(queue().devices[id_].pooled_workers.load(), 1U); }

    // Whether memory is read and written all over, or mostly in order.
    enum class Use : uint8_t { kSearched, kRows };

    // The addresses that these return mean nothing on the host.
    template <class T>
    T* allocate(size_t count, Use use = Use::kSearched) {
        return reinterpret_cast<T*>(allocate_bytes(count * sizeof(T), use));
    }
    template <class T>
    T* allocate_zeros(size_t count, Use use = Use::kSearched) {
        return reinterpret_cast<T*>(allocate_zero_bytes(count * sizeof(T), use));
    }
    template <class T>
    T* upload(const T* values, size_t count) {
        return reinterpret_cast<T*>(upload_bytes({at_offset<uint8_t>(values, 0), count * sizeof(T)}));
    }
    // Takes over a segment, for as long as the query runs.
    void adopt(SegmentHandle segment);
    // The tier for segments that it is about to adopt, which may take so much.
    Tier expect_segments(size_t bytes);
    [[nodiscard]] size_t allocated_bytes() const { return allocated_; }
    [[nodiscard]] const MemoryUsage& usage() const { return usage_; }
    // How much more of the device's own memory it can expect to get.
    [[nodiscard]] size_t room() const;

    // The memory and the counters that are taken in a pass go at its end. If it is kept instead, they stay.
    void begin_pass();
    void end_pass();
    void keep_pass();
    // What `work` allocates outlasts the pass. It must begin none of its own.
    template <class Work>
    void outside_pass(Work work) {
        --arena_;
        work();
        ++arena_;
    }

    void count_rechecked(uint64_t rows) const {
        if (!counts_are_secret_) queue().devices[id_].count(kRowsRechecked, rows);
    }

    // Words that start as zero, for kernels to report in.
    uint64_t* counters(size_t count = 1);
    // As all commands so far leave it.
    uint64_t read(const uint64_t* counter);
    // Once a kernel has set one of them, the query fails before the host sees anything more.
    [[nodiscard]] QueryFaults* faults() const { return reinterpret_cast<QueryFaults*>(counters_); }
    [[nodiscard]] uint64_t* undecided_flag() const { return counters_; }

    void launch(const Kernels::Task& task, size_t work_items, uint32_t shared_bytes = 0);
    // For a kernel in which a lane takes a row.
    void launch_on_rows(const Kernels::Task& task, size_t rows) { launch(task, divide_up<size_t>(rows, kItemRows)); }
    void interpret(const EvaluateTask& task, const Program& header);
    // The bytes are there after the next flush.
    void download(uint8_t* to, const uint8_t* from, size_t bytes);
    void flush();

    // Sends a request of another kind and waits for it. `write(buffer)` returns the request, and `read(buffer, report)`
    // is called if it succeeds.
    template <class Write, class Read>
    bool exchange(size_t bytes, Write write, Read read) {
        if (!is_working_ || !acquire(bytes)) return false;
        lease_.slot().request = write(lease_.buffer());
        lease_.submit(static_cast<int32_t>(id_));
        const bool has_succeeded = lease_.wait();
        if (has_succeeded) read(lease_.buffer(), lease_.slot().report);
        if (!lease_.slot().is_pending() && lease_.slot().report.lacks_memory) fail_for_memory();
        frees_soon_ = !lease_.slot().is_pending() && lease_.slot().report.frees_soon;
        lease_.release();
        return has_succeeded;
    }

private:
    // Memory that is handed out from its start.
    struct Region {
        uint8_t* next;
        size_t left;

        uint8_t* take(size_t bytes);
    };

    // The query's own memory, or a pass's.
    struct Arena {
        Region block;
        Region upload_block;  // so that small uploads lie together, and go in one copy
        size_t next_block_bytes;
        size_t first_counter;
    };

    struct Delivery {
        uint8_t* to;
        const uint8_t* from;
        size_t bytes;
    };

    // Nothing else in this backend runs while it holds a lease.
    void settle() override {}
    bool acquire(size_t bytes);
    void fail_for_memory();
    void hold(const QueryMemory::Block& block);
    uint8_t* request_block(size_t bytes, Tier tier);
    // In the other tier if need be.
    uint8_t* find_block(size_t bytes, Tier tier);
    uint8_t* allocate_bytes(size_t bytes, Use use);
    uint8_t* allocate_zero_bytes(size_t bytes, Use use);
    void forget_counters_from(size_t first);
    uint8_t* upload_bytes(std::span<const uint8_t> bytes);
    void stage(uint8_t* to, std::span<const uint8_t> bytes);
    void add(const Command& command);
    void send();

    uint32_t id_;
    uint32_t generation_ = 0;
    uint64_t first_use_ = 0;  // of the cache's clock
    ScanStatistics& statistics_;
    bool counts_are_secret_;
    bool displaces_cache_;
    QueryMemory* memory_;
    ChunkLease lease_;
    const char* failure_ = nullptr;
    bool is_working_ = true;
    bool would_fail_again_ = false;

    Vector<Arena> arenas_;
    uint32_t arena_ = 0;  // that memory now comes from
    size_t allocated_ = 0;
    std::array<size_t, 2> held_{};  // by tier
    MemoryUsage usage_{};
    bool frees_soon_ = false;  // as the last report says

    uint64_t* counters_ = nullptr;
    Vector<uint64_t> counts_;

    // Of the next step.
    Vector<std::array<uint64_t, 2>> staged_;  // wide words, since such a vector copies element by element
    Vector<Upload> uploads_;
    Vector<Command> commands_;
    Vector<Delivery> deliveries_;
    size_t delivered_bytes_ = 0;
};

}  // namespace pg_gpu
