// No damage to a stored value makes its readers leave it, or do anything undefined.
#include "kernels/expression/primitives.h"
#include "test/fuzz/images.h"

namespace pg_gpu {
namespace {

class ValueFuzz : public FuzzTest {
protected:
    using FuzzTest::use;

    void use(Maybe<Decimal> number) {
        use(number.is_present() ? decimal_to_text(number.value, empty_scratch()) : undecided);
    }
    void use(Maybe<double> number) { use(number.is_present() ? Maybe<bool>(number.value > 0) : undecided); }
    void use(Maybe<Json> json) { use(json.is_present() ? json_to_text(json.value, empty_scratch()) : undecided); }
};

TEST_F(ValueFuzz, Numeric) {
    const std::vector<Image> sound = {numeric_image(0, 2),
                                      numeric_image(-123456789, 3),
                                      numeric_image(5, 30),
                                      numeric_image(static_cast<int128_t>(power_of_ten(38) - 1), 7),
                                      {2, 0, 1, 0, 15, 39, 7, 0}};
    ASSERT_EQ(read_numeric(Fenced(sound[1]).bytes()).value.low, -123456789);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Maybe<Decimal> a = read_numeric(damaged(sound).bytes());
        const Maybe<Decimal> b = read_numeric(damaged(sound).bytes());
        use(a);
        if (!a.is_present() || !b.is_present()) continue;
        Image stored(kMaxStoredDecimalBytes);
        use(write_numeric(a.value, stored.data()));
        use(decimal_order(a.value, b.value));
        use(add_decimals(a.value, b.value));
        use(multiply_decimals(a.value, b.value));
        use(divide_decimals(a.value, b.value));
        use(divide_decimals_wholly<true>(a.value, b.value));
        use(round_decimal(a.value, small_or_extreme()));
        use(truncate_decimal(a.value, small_or_extreme()));
        use(decimal_to_integer<int64_t>(a.value));
        use(decimal_to_float<double>(a.value));
    }
}

TEST_F(ValueFuzz, Text) {
    const std::vector<Image> sound = {text_image("plain, text, here"), text_image("Grüße, 日本語 🐘"),
                                      text_image(" -12.50 "), text_image("%t_\\%"), text_image(",")};
    struct {
        CaseMap map{kUtf8, 2, {}};
        CaseMap::Entry entries[2] = {{256, 0x8182E3}, {0x4000, CaseMap::kSame}};
    } cases;
    struct {
        Automaton automaton{2, 1, 6, kUtf8, {}};
        Automaton::Range range{256, 1};
        uint16_t transitions[8] = {0, 0, 2, 2, 4, 4, 2, 6};  // accepts whatever has no byte of class 0
    } pattern;
    std::fill_n(pattern.automaton.class_of + 1, 255, 1);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Fenced first = damaged(sound);
        const Fenced second = damaged(sound);
        const Bytes a = first.bytes();
        const Bytes b = second.bytes();
        const Immediate encoding{below(4) == 0 ? kSingleByte : kUtf8};
        use(bytes_order(a, b) + character_length(a, encoding) + position_in(a, b, encoding).value);
        use(static_cast<int64_t>(hash_bytes(a) + bytes_rank(a)));
        use(has_prefix(a, b));
        use(like(a, b, encoding));
        use(run_automaton(a, {&pattern.automaton}));
        use(map_case(a, {&cases.map}, empty_scratch()));
        use(substring(a, small_or_extreme(), small_or_extreme(), encoding));
        use(leftmost(a, small_or_extreme(), encoding));
        use(rightmost(a, small_or_extreme(), encoding));
        use(split_part(a, b, small_or_extreme()));
        use(trim<true, true>(a, b, encoding));
        use(replace_all(a, b, a, empty_scratch()));
        use(text_to_decimal(a));
        use(text_to_float<double>(a));
        use(text_to_bool(a));
    }
}

TEST_F(ValueFuzz, Network) {
    const std::vector<Image> sound = {{2, 24, 10, 1, 2, 3},
                                      {3, 127, 32, 1, 13, 184, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        use(compare_networks(damaged(sound).bytes(), damaged(sound).bytes(), {kLess}));
        use(networks_nest<kLess | kEqual>(damaged(sound).bytes(), damaged(sound).bytes()));
    }
}

TEST_F(ValueFuzz, Array) {
    const Image word = with_long_header(text_image("hello"));
    const Image number = with_long_header(numeric_image(314, 2));
    const std::vector<Image> sound = {array_image({3}, {image_of(7), image_of(8), image_of(9)}),
                                      array_image({2, 2}, {image_of(1), {}, image_of(3), image_of(4)}),
                                      array_image({3}, {word, {}, word}), array_image({2}, {number, number}),
                                      array_image({}, {})};
    const ElementType types[] = {
        {4, 4, Storage::kInteger, false, kEqual, false, 0}, {8, 8, Storage::kFloat8, false, kLess, true, 0},
        {16, 1, Storage::kPair, false, kEqual, false, 0},   {64, 1, Storage::kFixedBytes, false, kEqual, false, 0},
        {-1, 4, Storage::kVarlena, true, kEqual, false, 0}, {-1, 4, Storage::kDecimal, false, kGreater, true, 0}};
    ASSERT_EQ(array_element(Fenced(sound[0]).bytes(), 2, {bits_as<int64_t>(types[0])}).low, 8);
    ASSERT_EQ(array_element(Fenced(sound[2]).bytes(), 3, {bits_as<int64_t>(types[4])}).high, 5);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Fenced a = damaged(sound);
        const Fenced b = damaged(sound);
        const ElementType type = types[below(std::size(types))];
        const Immediate immediate{bits_as<int64_t>(type)};
        use(cardinality(a.bytes()));
        use(array_length(a.bytes(), small_or_extreme()));
        const Value element = array_element(a.bytes(), 1 + below(4), immediate);
        if (element.is_present() && holds_bytes(type.storage)) use(unpack<Bytes>(element));
        use(test_elements(element, pack(b.bytes()), immediate));
        use(array_has<true>(a.bytes(), b.bytes(), immediate));
        use(array_has<false>(a.bytes(), b.bytes(), immediate));
    }
}

TEST_F(ValueFuzz, Jsonb) {
    const JsonImage list = json_container(kJsonArray, {json_string("x"), json_number(25, 1), {Json::kNull, {}}});
    const JsonImage inner = json_container(kJsonObject, {json_string("k"), list});
    const JsonImage outer = json_container(
        kJsonObject,
        {json_string("a"), json_string("k"), json_string("long key"), json_number(7, 0), inner, {Json::kTrue, {}}});
    const std::vector<Image> sound = {outer.bytes, inner.bytes, list.bytes,
                                      json_container(kJsonScalar, {json_number(-1, 4)}).bytes};
    const std::vector<Fenced> keys = {Fenced(text_image("a")), Fenced(text_image("k")), Fenced(text_image("long key"))};
    const Fenced whole(outer.bytes);
    ASSERT_EQ(json_to_decimal(json_field({whole.bytes(), Json::kDocument}, keys[0].bytes()).value).value.low, 7);
    ASSERT_TRUE(json_contains({whole.bytes(), Json::kDocument}, {whole.bytes(), Json::kDocument}).value);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Fenced first = damaged(sound);
        const Fenced second = below(2) == 0 ? damaged(sound) : Fenced(sound[below(sound.size())]);
        const Json other{second.bytes(), Json::kDocument};
        for (Maybe<Json> json = Json{first.bytes(), Json::kDocument}; json.is_present() && below(6) != 0;) {
            const Bytes key = keys[below(keys.size())].bytes();
            use(json);
            use(json_to_word(json.value));
            use(parse_json_text<false>(json.value));
            use(json_to_bool(json.value));
            use(json_type_name(json.value));
            use(json_has(json.value, key));
            use(json_contains(json.value, other));
            use(json_within(json.value, other));
            use(compare_json(json.value, other, {kEqual}));
            use(json_element(json.value, small_or_extreme()));
            json = json_step(json.value, key, pack<int64_t>(below(3)));
        }
    }
}

}  // namespace
}  // namespace pg_gpu
