// The order in which the service takes the steps of several statements.
#include "src/service/scheduler.h"

#include <gtest/gtest.h>

namespace pg_gpu {
namespace {

using namespace std::chrono_literals;

class SchedulerTest : public testing::Test {
protected:
    SchedulerTest() { scheduler_.add(context_); }

    Slot* submit(Duration served, Duration waited) {
        Slot& slot = queue_->slots.at(submitted_++);
        slot.request = MemoryRequest{};
        slot.device = 0;
        slot.served = served;
        queue_->submit(slot);
        slot.queued_time = now_ - waited;
        return &slot;
    }

    // Its channel is free again at once.
    Slot* next() {
        const Scheduler::Assignment work = take();
        if (work.channel != nullptr) scheduler_.release(*work.channel, true);
        return work.slot;
    }
    Scheduler::Assignment take() { return scheduler_.assign().value_or(Scheduler::Assignment{}); }

private:
    std::shared_ptr<Queue> queue_{Queue::create(1 << 20), [](Queue* queue) { queue->destroy(); }};
    Contexts contexts_{};
    Context context_{0, cpu_device(), *queue_, {}, contexts_};
    Scheduler scheduler_{*queue_};
    Instant now_ = Clock::now();
    size_t submitted_ = 0;
};

TEST_F(SchedulerTest, ShortStatementsOvertakeLongOnesButNotForEver) {
    const Slot* long_one = submit(10s, 10ms);
    const Slot* middling = submit(20ms, 5ms);
    const Slot* fresh = submit(0ms, 0ms);
    const Slot* long_and_overdue = submit(10s, 60ms);
    EXPECT_EQ(next(), long_and_overdue);
    EXPECT_EQ(next(), fresh);
    EXPECT_EQ(next(), middling);
    EXPECT_EQ(next(), long_one);
    EXPECT_EQ(next(), nullptr);
}

TEST_F(SchedulerTest, NoStepIsUrgentWhileAnotherMayBeStarving) {
    submit(0ms, 0ms);
    Channel* running = take().channel;
    ASSERT_NE(running, nullptr);
    EXPECT_TRUE(running->turn.is_urgent);
    running->turn.start -= 1s;
    submit(0ms, 0ms);
    const Channel* later = take().channel;
    ASSERT_NE(later, nullptr);
    EXPECT_FALSE(later->turn.is_urgent);
}

}  // namespace
}  // namespace pg_gpu
