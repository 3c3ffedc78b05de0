// Value semantics that have an independent reference in the C library, on seeded random input.
#include <gtest/gtest.h>

#include <random>
#include <regex>

#include "kernels/values/decimal_casts.h"
#include "kernels/values/numeric_format.h"
#include "kernels/values/pattern.h"

namespace pg_gpu {
namespace {

constexpr int kTrials = 50000;

class ValuesTest : public testing::Test {
protected:
    Decimal random_decimal(int max_bits, int max_scale) {
        const uint128_t bits = uint128_t{random_()} << 64 | random_();
        const uint128_t size = (bits >> (128 - max_bits)) >> (random_() % max_bits);
        return Decimal::of(with_sign(size, random_() % 2 == 0), static_cast<int>(random_() % (max_scale + 1)));
    }

    std::string random_text(std::string_view letters, size_t max_size) {
        std::string text(random_() % (max_size + 1), ' ');
        for (char& letter : text) letter = letters[random_() % letters.size()];
        return text;
    }

    std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

std::string scientific(Decimal number) {
    std::string digits;
    for (uint128_t rest = magnitude(number.units()); rest != 0; rest /= 10) {
        digits.insert(0, 1, static_cast<char>('0' + rest % 10));
    }
    return (number.sign() < 0 ? "-0" : "0") + digits + "e-" + std::to_string(number.scale);
}

Bytes bytes_of(const std::string& text) {
    return {reinterpret_cast<const uint8_t*>(text.data()), static_cast<uint32_t>(text.size())};
}

TEST_F(ValuesTest, NumericSurvivesItsStoredForm) {
    for (int trial = 0; trial < kTrials; ++trial) {
        const Decimal number = random_decimal(126, kMaxScale);
        uint8_t stored[kMaxStoredDecimalBytes];
        const Maybe<Decimal> read = read_numeric({stored, write_numeric(number, stored)});
        ASSERT_TRUE(read.is_present()) << scientific(number);
        ASSERT_EQ(scientific(read.value), scientific(number));
    }
}

TEST_F(ValuesTest, NumericBecomesTheFloatThatStrtodGives) {
    for (int trial = 0; trial < kTrials; ++trial) {
        const Decimal number = random_decimal(127, 27);
        const std::string text = scientific(number);
        ASSERT_EQ(decimal_to_float<double>(number).value, strtod(text.c_str(), nullptr)) << text;
        ASSERT_EQ(decimal_to_float<float>(number).value, strtof(text.c_str(), nullptr)) << text;
    }
}

TEST_F(ValuesTest, FloatBecomesTheNumericThatPrintfGives) {
    for (int trial = 0; trial < kTrials; ++trial) {
        // Few bits make exact ties likely.
        const auto significand = static_cast<double>((random_() | uint64_t{1} << 63) >> (11 + random_() % 53));
        const double value = ldexp(significand, static_cast<int>(random_() % 90) - 30 - ilogb(significand));
        char expected[32];
        snprintf(expected, sizeof(expected), "%.15g", value);
        const Maybe<Decimal> number = float_to_decimal<15>(value);
        ASSERT_TRUE(number.is_present()) << expected;
        ASSERT_EQ(strtold(scientific(number.value).c_str(), nullptr), strtold(expected, nullptr)) << expected;
    }
}

TEST_F(ValuesTest, ProductsAreExactOrUndecided) {
    for (int trial = 0; trial < kTrials; ++trial) {
        const int128_t a = random_decimal(127, 0).units();
        const int128_t b = random_decimal(127, 0).units();
        int128_t expected = 0;
        const bool overflows = __builtin_mul_overflow(a, b, &expected) || (magnitude(expected) >> 127) != 0;
        const Maybe<int128_t> product = checked_product(a, b);
        ASSERT_EQ(product.is_present(), !overflows);
        ASSERT_TRUE(overflows || product.value == expected);
    }
}

TEST_F(ValuesTest, FloatKeysSortAsPostgresSortsFloats) {
    for (int trial = 0; trial < kTrials; ++trial) {
        const auto a = static_cast<int64_t>(trial % 4 == 0 ? random_() | kInfinityBits : random_());
        const auto b = static_cast<int64_t>(random_());
        ASSERT_EQ(FloatKey<int64_t>::to_bits(FloatKey<int64_t>::from_bits(a)), a);
        const int order = three_way(float_rank(bits_as<double>(a)), float_rank(bits_as<double>(b)));
        ASSERT_TRUE(order == 0 || order == three_way(FloatKey<int64_t>::from_bits(a), FloatKey<int64_t>::from_bits(b)));
    }
}

TEST_F(ValuesTest, LikeAgreesWithARegularExpression) {
    for (int trial = 0; trial < kTrials / 10; ++trial) {
        const std::string text = random_text("ab", 8);
        const std::string pattern = random_text("ab%_", 6);
        std::string expression;
        for (const char symbol : pattern)
            expression += symbol == '%' ? ".*" : symbol == '_' ? "." : std::string(1, symbol);
        ASSERT_EQ(like(bytes_of(text), bytes_of(pattern), {kUtf8}).value,
                  std::regex_match(text, std::regex(expression)))
            << text << " LIKE " << pattern;
    }
}

TEST(Bytes, SortByTheFirstThatDiffers) {
    const std::string base = "abcdefghijklmnopqrs";
    for (size_t first = 0; first < base.size(); ++first) {
        std::string later = base;
        later[first] = '\xF0';
        std::fill(later.begin() + static_cast<ptrdiff_t>(first) + 1, later.end(), '\x01');
        EXPECT_EQ(bytes_order(bytes_of(base), bytes_of(later)), -1) << first;
        EXPECT_EQ(bytes_order(bytes_of(later), bytes_of(base)), 1) << first;
        EXPECT_EQ(bytes_order(bytes_of(base.substr(0, first)), bytes_of(base)), -1) << first;
    }
}

}  // namespace
}  // namespace pg_gpu
