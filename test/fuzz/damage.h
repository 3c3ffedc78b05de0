// Seeded damage to stored values, and copies of them outside which AddressSanitizer allows no access.
//
//   FUZZ_SEED    the seed (1)
//   FUZZ_TRIALS  how many damaged values each test tries (200000)
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "kernels/values/scratch.h"

namespace pg_gpu {

using Image = std::vector<uint8_t>;

// It has no spare capacity, so the byte after its last is outside the allocation.
class Fenced {
public:
    explicit Fenced(Bytes source) : image_(source.data, source.data + source.size) {}
    explicit Fenced(const Image& source) : Fenced(Bytes{source.data(), static_cast<uint32_t>(source.size())}) {}

    [[nodiscard]] Bytes bytes() const { return {image_.data(), static_cast<uint32_t>(image_.size())}; }

private:
    Image image_;
};

class FuzzTest : public testing::Test {
protected:
    static uint64_t number_from(const char* variable, uint64_t otherwise) {
        const char* text = getenv(variable);
        return text != nullptr ? strtoull(text, nullptr, 10) : otherwise;
    }

    uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }

    int64_t small_or_extreme() {
        constexpr int64_t kExtremes[] = {INT32_MIN, INT32_MIN + 1, INT32_MAX - 1, INT32_MAX};
        return below(8) == 0 ? kExtremes[below(4)] : static_cast<int64_t>(below(24)) - 8;
    }

    // Lengths and offsets go wrong by a little as well as by a lot.
    void damage(uint8_t* start, size_t size) {
        constexpr uint8_t kEdges[] = {0, 1, 2, 0x7F, 0x80, 0xFF};
        for (uint32_t count = 1 + below(4); size > 0 && count > 0; --count) {
            uint8_t& byte = start[below(size)];
            switch (below(4)) {
            case 0: byte = static_cast<uint8_t>(random_()); break;
            case 1: byte ^= 1 << below(8); break;
            case 2: byte += below(9) - 4; break;
            default: byte = kEdges[below(std::size(kEdges))];
            }
        }
    }

    Fenced damaged(const std::vector<Image>& sound) {
        Image image = sound[below(sound.size())];
        if (below(4) == 0) image.resize(below(image.size() + 9), static_cast<uint8_t>(random_()));
        damage(image.data(), image.size());
        return Fenced(image);
    }

    Scratch empty_scratch() {
        scratch_used_ = 0;
        return {scratch_.data(), &scratch_used_};
    }

    // Each counts a result, and reads all of it so that it is checked too.
    void use(Bytes bytes) {
        ++decided_;
        for (uint32_t i = 0; i < bytes.size; ++i) sink_ = bytes.data[i];
    }
    void use(int64_t number) {
        ++decided_;
        sink_ = number;
    }
    template <class T>
    void use(Maybe<T> result) {
        if (result.is_present()) use(result.value);
        undecided_ += result.state == undecided ? 1 : 0;
    }

    // Damage that is always noticed at once, or never, would leave most of a reader untried.
    void TearDown() override {
        EXPECT_GT(decided_, trials_ / 20);
        EXPECT_GT(undecided_, trials_ / 20);
    }

    const uint64_t trials_ = number_from("FUZZ_TRIALS", 200000);

private:
    std::mt19937_64 random_{number_from("FUZZ_SEED", 1)};
    Image scratch_ = Image(Scratch::kBytes);
    uint32_t scratch_used_ = 0;
    uint64_t decided_ = 0;
    uint64_t undecided_ = 0;
    volatile int64_t sink_ = 0;
};

}  // namespace pg_gpu
