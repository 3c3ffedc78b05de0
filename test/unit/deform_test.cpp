// The deform kernel's reader stays inside the page, whatever the page holds.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <random>

#include "kernels/scan/deform.h"

namespace pg_gpu {
namespace {

// A page with one tuple, (7, 'abc', 1.5), and unreadable memory after it.
class DeformTest : public testing::Test {
protected:
    static constexpr uint32_t kTupleBytes = 40;
    static constexpr uint32_t kTupleStart = kPageBytes - kTupleBytes;

    void SetUp() override {
        ASSERT_NE(mapping_, MAP_FAILED);
        ASSERT_EQ(mprotect(page_ + kPageBytes, guard_, PROT_NONE), 0);
        write_page();
    }
    void TearDown() override { munmap(mapping_, 2 * guard_); }

    void write_page() {
        *at_offset<uint32_t>(page_, kPageHeaderBytes) = kTupleStart | 1 << 15 | kTupleBytes << 17;
        uint8_t* tuple = page_ + kTupleStart;
        memset(tuple, 0, kTupleBytes);
        tuple[kAttributeCountOffset] = 3;
        tuple[kDataStartOffset] = 24;
        const uint8_t data[] = {7, 0, 0, 0, 4 << 1 | 1, 'a', 'b', 'c', 7 << 1 | 1};
        memcpy(tuple + 24, data, sizeof(data));
        write_numeric(Decimal::of(15, 1), tuple + 24 + sizeof(data));
    }

    std::array<Value, 3> read() {
        TupleReader reader(page_, 1);
        return {reader.next(kAttributes, 0), reader.next(kAttributes, 1), reader.next(kAttributes, 2)};
    }

    static constexpr Attribute kAttributes[] = {
        {4, 4, Storage::kInteger, 0, Attribute::kNone, {{0, 0, kNullTag}, false}},
        {-1, 4, Storage::kVarlena, 1, Attribute::kNone, {{0, 0, kNullTag}, false}},
        {-1, 4, Storage::kDecimal, 2, 1, {{0, 0, kNullTag}, false}}};
    size_t guard_ = std::max<size_t>(sysconf(_SC_PAGESIZE), kPageBytes);
    void* mapping_ = mmap(nullptr, 2 * guard_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint8_t* page_ = at_offset<uint8_t>(mapping_, guard_ - kPageBytes);
};

TEST_F(DeformTest, ReadsASoundTuple) {
    const auto [integer, text, number] = read();
    EXPECT_EQ(integer.low, 7);
    EXPECT_EQ(std::string(reinterpret_cast<const char*>(text.low), text.high), "abc");
    EXPECT_EQ(number.low, 15);
    EXPECT_EQ(number.tag, 1);
}

TEST_F(DeformTest, ADamagedTupleNeverLeadsOutsideThePage) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    int undecided_rows = 0;
    for (int trial = 0; trial < 200000; ++trial) {
        write_page();
        for (int damage = 0; damage < 3; ++damage) {
            const uint32_t place = random() % (kTupleBytes + 4);
            page_[place < 4 ? kPageHeaderBytes + place : kTupleStart + place - 4] = static_cast<uint8_t>(random());
        }
        const std::array<Value, 3> values = read();
        undecided_rows += static_cast<int>(values[2].is_undecided());
        if (!values[1].is_present()) continue;
        ASSERT_GE(values[1].low, address_of(page_));
        ASSERT_LE(values[1].low + values[1].high, address_of(page_ + kPageBytes));
    }
    EXPECT_GT(undecided_rows, 1000);
}

}  // namespace
}  // namespace pg_gpu
