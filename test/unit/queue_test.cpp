// The queue's slots, its arena, and the syntax of the device list.
#include <gtest/gtest.h>

#include <thread>

#include "src/device/device_list.h"
#include "src/queue/arena.h"
#include "src/queue/queue.h"

namespace pg_gpu {
namespace {

using namespace std::chrono_literals;
using State = Slot::State;

class QueueTest : public testing::Test {
protected:
    void TearDown() override { queue_->destroy(); }

    std::vector<Slot*> queued() {
        std::vector<Slot*> slots;
        queue_->for_each_queued([&](Slot& slot) { slots.push_back(&slot); });
        return slots;
    }

    Queue* queue_ = Queue::create(size_t{1} << 20);
    Slot& slot_ = queue_->slots[70];
};

TEST_F(QueueTest, AChunkIsClaimedOnce) {
    queue_->submit(slot_);
    EXPECT_EQ(queued(), std::vector{&slot_});
    EXPECT_TRUE(slot_.claim());
    EXPECT_FALSE(slot_.claim());
    EXPECT_TRUE(queued().empty());
    slot_.finish(true);
    EXPECT_EQ(slot_.state(), State::kDone);
}

TEST_F(QueueTest, AWithdrawnChunkIsNeverClaimed) {
    queue_->submit(slot_);
    slot_.give_up();
    EXPECT_FALSE(slot_.claim());
    EXPECT_EQ(slot_.state(), State::kIdle);
}

TEST_F(QueueTest, AnAbandonedSlotIsIdleOnlyOnceTheServiceLetsGo) {
    queue_->submit(slot_);
    ASSERT_TRUE(slot_.claim());
    slot_.give_up();
    EXPECT_EQ(slot_.state(), State::kAbandoned);
    slot_.finish(true);
    EXPECT_EQ(slot_.state(), State::kIdle);
}

TEST_F(QueueTest, ADeadServiceFailsEveryPendingChunk) {
    for (const int index : {0, 1, 2}) queue_->submit(queue_->slots[index]);
    ASSERT_TRUE(queue_->slots[1].claim() && queue_->slots[2].claim());
    queue_->slots[2].give_up();
    queue_->fail_pending();
    EXPECT_EQ(queue_->slots[0].state(), State::kFailed);
    EXPECT_EQ(queue_->slots[1].state(), State::kFailed);
    EXPECT_EQ(queue_->slots[2].state(), State::kIdle);
    EXPECT_EQ(queue_->slots[3].state(), State::kIdle);
}

TEST_F(QueueTest, ALongWaitIsAHangOnlyIfNothingMoves) {
    queue_->submit(slot_);
    slot_.queued_time = Clock::now() - 2min;
    queue_->progress_time = Clock::now();
    EXPECT_FALSE(queue_->is_stuck(1min));
    queue_->progress_time = Clock::now() - 2min;
    EXPECT_TRUE(queue_->is_stuck(1min));
}

TEST_F(QueueTest, ASlowChunkIsAHangOnlyIfItMakesNoProgress) {
    queue_->submit(slot_);
    ASSERT_TRUE(slot_.claim());
    slot_.progress_time = Clock::now() - 2min;
    EXPECT_TRUE(queue_->is_stuck(1min));
    queue_->note_progress(slot_);
    EXPECT_FALSE(queue_->is_stuck(1min));
}

TEST(BlockLayout, PlacesArraysBeyondFourGigabytes) {
    constexpr size_t kBytes = size_t{5} << 30;
    BlockLayout layout;
    EXPECT_EQ(layout.add<uint8_t>(kBytes).bytes(), kBytes);
    EXPECT_EQ(layout.add<uint64_t>(1).offset, kBytes);
    EXPECT_EQ(divide_up(UINT32_MAX, 1024U), 1U << 22);
}

TEST_F(QueueTest, NoWakeUpIsLost) {
    constexpr int kRounds = 5000;
    std::thread service([&] {
        for (int served = 0; served < kRounds;) {
            const uint32_t seen = queue_->work.rings();
            const std::vector<Slot*> slots = queued();
            if (slots.empty()) queue_->work.sleep(seen, 1h);
            for (Slot* slot : slots) {
                served += static_cast<int>(slot->claim());
                slot->finish(true);
            }
        }
    });
    int done = 0;
    for (int round = 0; round < kRounds; ++round) {
        queue_->submit(slot_);
        for (uint32_t seen = slot_.finished.rings(); slot_.is_pending(); seen = slot_.finished.rings()) {
            slot_.finished.sleep(seen, 1h);
        }
        done += static_cast<int>(slot_.state() == State::kDone);
        slot_.give_up();
    }
    service.join();
    EXPECT_EQ(done, kRounds);
}

TEST(Arena, ReusesTheLowestGapThatFits) {
    constexpr size_t kUnit = Arena::kGranuleBytes;
    std::vector<uint8_t> memory(Arena::bytes_to_manage(8 * kUnit));
    Arena& arena = *new (memory.data()) Arena(8 * kUnit);
    const auto first = arena.allocate(kUnit + 1);
    const auto second = arena.allocate(3 * kUnit);
    ASSERT_TRUE(first && second);
    EXPECT_EQ(second->first, 2U);
    arena.release(*first);
    EXPECT_FALSE(arena.allocate(4 * kUnit)) << "five granules are free, but not together";
    EXPECT_EQ(arena.allocate(3 * kUnit)->first, 5U);
    EXPECT_EQ(arena.allocate(1)->first, 0U);
    EXPECT_EQ(arena.free_bytes(), kUnit);
}

TEST(DeviceStatus, AFaultIsNewsOnceWhicheverCallMeetsIt) {
    DeviceStatus device{};
    EXPECT_TRUE(device.fail("cuLaunchKernel failed with CUDA_ERROR_ILLEGAL_ADDRESS (700)"));
    EXPECT_FALSE(device.fail("cuMemGetInfo failed with CUDA_ERROR_ILLEGAL_ADDRESS (700)"));
    EXPECT_TRUE(device.fail("cuMemGetInfo failed with CUDA_ERROR_ECC_UNCORRECTABLE (214)"));
    EXPECT_TRUE(device.fail("it did not open in time"));
    EXPECT_FALSE(device.fail("it did not open in time"));
}

TEST(DeviceList, AcceptsSpacesAndAnyCase) {
    EXPECT_EQ(DeviceList::parse(" AuTo ").count, 0U);
    const DeviceList list = DeviceList::parse(" 1 ,Cpu, gpu-0A1b2c3d-0000-1111-2222-333333333333");
    ASSERT_EQ(list.problem, nullptr);
    ASSERT_EQ(list.count, 3U);
    EXPECT_EQ(list.choices[0].ordinal, 1U);
    EXPECT_EQ(list.choices[1].kind, DeviceChoice::kCpu);
    EXPECT_TRUE(list.choices[2].has_uuid("GPU-0a1b2c3d-0000-1111-2222-333333333333"));
}

TEST(DeviceList, RefusesAnythingElse) {
    for (const char* text : {"", ",", "0,", "0,,1", "-1", "1x", "auto,0", "gpu", "GPU-123", "99999999999", "0 1",
                             "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0"}) {
        EXPECT_NE(DeviceList::parse(text).problem, nullptr) << text;
    }
}

}  // namespace
}  // namespace pg_gpu
