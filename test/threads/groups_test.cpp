// Threads in the place of a GPU's warps fill one table of groups, so that ThreadSanitizer sees a record being read
// without having been acquired.
#include "kernels/group/groups.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace pg_gpu {
namespace {

constexpr uint32_t kGroups = 2000;
constexpr uint32_t kWarps = 4;
constexpr uint32_t kPasses = 3;

TEST(Groups, AreSharedWithoutARace) {
    GroupTotals totals{};
    std::vector<uint64_t> buckets(4096);
    std::vector<uint64_t> counts(kGroups);
    std::vector<GroupTable::Place> places(kGroups);
    std::vector<uint8_t> records(size_t{kGroups} * kRecordLineBytes);
    const GroupTable table{.totals = &totals,
                           .buckets = buckets.data(),
                           .accumulators = counts.data(),
                           .hot_accumulators = nullptr,
                           .places = places.data(),
                           .records = records.data(),
                           .result = nullptr,
                           .bucket_mask = 4095,
                           .capacity = kGroups,
                           .hot_groups = 0,
                           .replicas = 1,
                           .line_capacity = kGroups,
                           .result_bytes = UINT32_MAX};

    std::vector<std::jthread> warps;
    for (uint32_t warp = 0; warp < kWarps; ++warp) {
        warps.emplace_back([&, warp] {
            const Grouping grouping{1, 1, 1, {{0, GroupInput::kKey, 1}}};
            int64_t memory[3] = {};
            const RegisterFile registers = RegisterFile::place(memory, 1, 0, 1);
            uint32_t acquired_lines = 0;
            for (uint32_t row = 0; row < kPasses * kGroups; ++row) {
                registers.write(0, pack<int64_t>((row + warp * kGroups / kWarps) % kGroups));
                GroupedRow grouped(table, grouping, registers, 0, acquired_lines);
                EXPECT_TRUE(grouped.add(0));
                if (row % 128 == 127) acquired_lines = std::max(acquired_lines, acquire_records(table));
            }
        });
    }
    warps.clear();

    EXPECT_EQ(totals.groups(), kGroups);
    EXPECT_EQ(acquire_records(table), kGroups);
    EXPECT_EQ(std::count(counts.begin(), counts.end(), kWarps * kPasses), kGroups);
}

}  // namespace
}  // namespace pg_gpu
