// The whole service, on two CPU devices, with threads in the place of backends so that ThreadSanitizer sees both sides
// of the queue. They stream pages, keep them, scan what they kept, and abandon chunks at random.
#include "src/service/service.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "kernels/scan/deform.h"

namespace pg_gpu {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kClients = 12;
constexpr uint32_t kPages = 8;
constexpr uint32_t kPageRows = 100;
constexpr uint32_t kRows = kPages * kPageRows;
constexpr size_t kBufferBytes = size_t{256} << 10;

// One integer column, which numbers the rows.
std::span<uint8_t> make_shared_buffers() {
    constexpr size_t kBytes = size_t{kPages} * kPageBytes;
    void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (uint32_t row = 0; row < kRows; ++row) {
        auto* page = at_offset<uint8_t>(memory, size_t{row / kPageRows} * kPageBytes);
        const uint32_t start = kPageBytes - 32 * (1 + row % kPageRows);
        at_offset<uint32_t>(page, kPageHeaderBytes)[row % kPageRows] = start | 1 << 15 | 28 << 17;
        page[start + kAttributeCountOffset] = 1;
        page[start + kDataStartOffset] = 24;
        *at_offset<uint32_t>(page, start + 24) = row;
    }
    return {static_cast<uint8_t*>(memory), kBytes};
}

struct Tally {
    std::atomic<int> streamed;
    std::atomic<int> resident;
    std::atomic<int> abandoned;
};

class Client {
public:
    Client(Queue& queue, uint32_t number, std::span<uint8_t> pages, Tally& tally)
        : queue_(queue), slot_(queue.slots[size_t{number} * 20]), pages_(pages), tally_(tally), random_(number) {
        slot_.buffer_offset = number * kBufferBytes;
    }

    void take_turn() {
        limit_ = random_() % kRows;
        stream();
        if (!complete()) return;
        const auto* bitmap = at_offset<uint32_t>(buffer(), std::get<StreamedRequest>(slot_.request).result.offset);
        uint32_t selected = 0;
        for (const uint32_t word : std::span(bitmap, kTileWords)) selected += std::popcount(word);
        EXPECT_EQ(selected, limit_ + 1);
        ++tally_.streamed;
        const Report report = slot_.report;
        slot_.report.segment = 0;
        slot_.give_up();
        if (report.segment == 0) return;

        scan(report);
        if (complete(report.segment)) {
            EXPECT_EQ(at_offset<RowSetHeader>(buffer(), std::get<ResidentRequest>(slot_.request).result.offset)->rows,
                      limit_ + 1);
            ++tally_.resident;
            slot_.give_up();
        }
        queue_.segments.release(report.segment);
    }

private:
    [[nodiscard]] uint8_t* buffer() const { return queue_.buffer(slot_); }

    // The program selects the rows up to the limit.
    template <class Kind>
    Kind& begin(BlockLayout& block) {
        Program& program = *block.add<Program>(1).in(buffer()) = {};
        program.tests = block.add<RangeTest>(1).narrowed();
        program.size = block.size();
        *program.tests.in(buffer()) = {0, limit_, 0, RangeTest::kInside};
        Kind& request = slot_.request.emplace<Kind>();
        request.columns.count = 1;
        request.parts = block.add<Part>(1);
        request.first_tiles = block.add<uint32_t>(1);
        return request;
    }

    void stream() {
        BlockLayout block;
        auto& request = begin<StreamedRequest>(block);
        request.is_in_place = random_() % 2 != 0;
        request.keeps = true;
        request.fresh = block.add<FreshColumn>(1);
        request.measurements = block.add<Measurement>(1);
        request.attributes = block.add<Attribute>(1);
        request.segment = block.add<uint8_t>(Segment::header_bytes(1));
        request.pages = {block.add<StreamedPage>(kPages + 1).offset, kPages};
        request.items = block.add<uint16_t>(kRows);
        request.input_bytes = block.size();
        request.result = block.add<uint8_t>(2 * bitmap_bytes(1), 256);
        request.packed_header = block.add<uint8_t>(Segment::header_bytes(1));
        request.strips = block.add<Strip>(1);
        request.copies = block.add<uint8_t>(pages_.size(), kPageBytes);
        *request.fresh.in(buffer()) = {Storage::kInteger, 0, 0};
        *request.attributes.in(buffer()) = {4, 4, Storage::kInteger, 0, Attribute::kNone, {}};
        for (uint32_t page = 0; page <= kPages; ++page)
            request.pages.in(buffer())[page] = {page, page, page * kPageRows};
        for (uint32_t row = 0; row < kRows; ++row) request.items.in(buffer())[row] = 1 + row % kPageRows;
        std::copy(pages_.begin(), pages_.end(), request.copies.in(buffer()));
        slot_.device = Slot::kAnyDevice;
    }

    void scan(const Report& kept) {
        BlockLayout block;
        auto& request = begin<ResidentRequest>(block);
        request.totals = block.add<RowSetHeader>(1);
        request.input_bytes = block.size();
        request.uses = block.add<SegmentUse>(1);
        request.result = block.add<uint8_t>(size_t{16} * kRows, 256);
        *request.uses.in(buffer()) = {kept.segment, SegmentUse::kAllPages};
        slot_.device = static_cast<int32_t>(kept.device);
    }

    // Returns false if it abandoned the chunk, and with it the segment that the chunk may still be reading.
    bool complete(SegmentHandle segment = 0) {
        queue_.submit(slot_);
        if (random_() % 4 == 0) {
            std::this_thread::sleep_for(std::chrono::microseconds(random_() % 2000));
            slot_.give_up();
            if (segment != 0) queue_.segments.release_strips(segment, 1);
            queue_.segments.release(segment);
            wait_until([&] { return slot_.state() == Slot::State::kIdle; });
            queue_.segments.release(std::exchange(slot_.report.segment, 0));
            ++tally_.abandoned;
            return false;
        }
        wait_until([&] { return !slot_.is_pending(); });
        EXPECT_EQ(slot_.state(), Slot::State::kDone);
        return true;
    }

    template <class Condition>
    void wait_until(Condition is_met) {
        for (uint32_t seen = slot_.finished.rings(); !is_met(); seen = slot_.finished.rings())
            slot_.finished.sleep(seen, 1s);
    }

    Queue& queue_;
    Slot& slot_;
    std::span<uint8_t> pages_;
    Tally& tally_;
    std::mt19937 random_;
    uint32_t limit_ = 0;
};

template <class Condition>
bool eventually(Condition is_met) {
    for (const Instant end = Clock::now() + 60s; Clock::now() < end && !is_met();) std::this_thread::sleep_for(10ms);
    return is_met();
}

TEST(Service, ServesManyClientsWithoutARace) {
    Queue& queue = *Queue::create(kClients * kBufferBytes);
    const std::span<uint8_t> pages = make_shared_buffers();
    queue.cache_size = int64_t{16} << 20;
    std::thread([&queue, pages] { run_service(STDERR_FILENO, {"cpu, cpu", 3, 2}, queue, pages); }).detach();
    ASSERT_TRUE(eventually([&] { return queue.devices[0].is_ready() && queue.devices[1].is_ready(); }));

    Tally tally{};
    std::atomic<uint32_t> working = kClients;
    std::vector<std::jthread> clients;
    for (uint32_t number = 0; number < kClients; ++number) {
        clients.emplace_back([&, number] {
            Client client(queue, number, pages, tally);
            for (int turn = 0; turn < 400; ++turn) client.take_turn();
            --working;
        });
    }
    // What the supervisor does meanwhile.
    for (uint32_t round = 0; working > 0; ++round, std::this_thread::sleep_for(20ms)) {
        queue.cache_size = round % 8 == 7 ? 0 : int64_t{16} << 20;
        queue.weighs_load = round % 32 < 16;
        EXPECT_FALSE(queue.is_stuck(60s));
        EXPECT_LT(queue.longest_running(), 4U);
    }
    clients.clear();

    EXPECT_GT(tally.streamed, 1000);
    EXPECT_GT(tally.resident, 500);
    EXPECT_GT(tally.abandoned, 500);
    for (const DeviceStatus& device : std::span(queue.devices).first(2)) {
        EXPECT_GT(device.counters[kChunks], 500U);
        EXPECT_TRUE(eventually([&] { return device.own().cache_bytes == 0; }));
    }
}

}  // namespace
}  // namespace pg_gpu
