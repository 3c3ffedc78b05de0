// No damage to a value of one of kernels/kinds/ makes its readers leave it, or do anything undefined.
#include "kernels/expression/primitives.h"
#include "test/fuzz/images.h"

namespace pg_gpu {
namespace {

class KindFuzz : public FuzzTest {
protected:
    // Damage to both of two values would seldom leave them comparable.
    Fenced often_sound(const std::vector<Image>& sound) {
        return below(3) == 0 ? damaged(sound) : Fenced(sound[below(sound.size())]);
    }

    template <Metric kMetric, bool kHalves>
    void use_distance(Bytes a, Bytes b) {
        const Maybe<VectorSums> sums = sum_vectors<kMetric, kHalves>(a, b, {});
        const Maybe<Bounded> distance = sums.is_present() ? vector_distance<kMetric>(sums.value) : undecided;
        use(distance.is_present() ? Maybe<int64_t>(ranks_of_bounded(distance.value).latest) : undecided);
    }
};

template <class... Parts>
Image joined(const Parts&... parts) {
    Image image;
    (add(image, parts), ...);
    return image;
}

template <class T>
Image images_of(std::initializer_list<T> values) {
    Image image;
    for (const T& value : values) add(image, image_of(value));
    return image;
}

Image words(std::initializer_list<uint32_t> values) { return images_of(values); }

Image tsvector_image(const std::vector<std::pair<std::string_view, std::vector<uint16_t>>>& lexemes) {
    Image image = image_of(static_cast<uint32_t>(lexemes.size()));
    Image data;
    for (const auto& [word, positions] : lexemes) {
        add(image, image_of(static_cast<uint32_t>(data.size() << 12 | word.size() << 1 | (positions.empty() ? 0 : 1))));
        add(data, text_image(word));
        if (positions.empty()) continue;
        data.resize(align_up<size_t>(data.size(), 2));
        add(data, image_of(static_cast<uint16_t>(positions.size())));
        for (const uint16_t position : positions) add(data, image_of(position));
    }
    return joined(image, data);
}

TEST_F(KindFuzz, TextSearch) {
    const auto word = [](uint32_t offset, uint32_t size, uint32_t prefix) {
        return words({1 | prefix << 16, 0, offset << 12 | size});
    };
    const auto combine = [](SearchItems::Kind kind, uint32_t left) {
        return words({2U | kind << 8 | 1 << 16, left, 0});
    };
    const std::vector<Image> documents = {tsvector_image({{"a", {1, 5}}, {"ab", {2, 0xC003}}, {"b", {2, 4, 6}}}),
                                          tsvector_image({{"a", {}}, {"b", {7}}}), tsvector_image({})};
    const Image text = text_image("ab");
    const std::vector<Image> queries = {
        joined(words({3}), combine(SearchItems::kPhrase, 2), word(1, 1, 0), word(0, 1, 0), text),
        joined(words({6}), combine(SearchItems::kPhrase, 5), combine(SearchItems::kOr, 3),
               combine(SearchItems::kNot, 1), word(0, 2, 0), word(1, 1, 0), word(0, 1, 1), text),
        joined(words({3}), combine(SearchItems::kAnd, 2), word(1, 1, 0), word(0, 2, 0), text)};
    ASSERT_TRUE(matches_search({Fenced(documents[0]).bytes()}, Fenced(queries[0]).bytes()).value);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        use(matches_search({damaged(documents).bytes()}, often_sound(queries).bytes()));
        use(matches_search({often_sound(documents).bytes()}, damaged(queries).bytes()));
        use(has_lexeme({damaged(documents).bytes()}, Fenced(text).bytes()));
    }
}

// $.** ? (@.k[0 to last] > 2 && exists(@.*)), and the same filter after $.*[*] and a sieve for @ > 2.
struct SamplePath {
    PathHeader header{offsetof(SamplePath, descending), false, false, true, true};
    PathStep descending[4] = {{PathStep::kRoot, {}, {}, 0, 0},
                              {PathStep::kDescendants, {}, {}, 0, PathStep::kLeaves},
                              {PathStep::kFilter, {}, {}, offsetof(SamplePath, tests), 0},
                              {PathStep::kEnd, {}, {}, 0, 0}};
    PathStep stepping[5] = {{PathStep::kRoot, {}, {}, 0, 0},
                            {PathStep::kMembers, PathStep::kIsDropped, {}, 0, 0},
                            {PathStep::kElements, PathStep::kIsArrayOfOne, {}, 0, offsetof(SamplePath, sieve)},
                            descending[2],
                            descending[3]};
    PathTest tests[4] = {{PathTest::kCompare, kGreater, false, offsetof(SamplePath, left), offsetof(SamplePath, right)},
                         {PathTest::kExists, 0, false, offsetof(SamplePath, members), 0},
                         {PathTest::kAnd, 0, false, 0, 0},
                         {PathTest::kEnd, 0, false, 0, 0}};
    PathTest sieve[2] = {{PathTest::kCompare, kGreater, true, offsetof(SamplePath, plain), offsetof(SamplePath, right)},
                         tests[3]};
    PathStep left[4] = {{PathStep::kCurrent, {}, {}, 0, 0},
                        {PathStep::kKey, PathStep::kIsDropped, Json::kString, offsetof(SamplePath, key), 1},
                        {PathStep::kSubscripts, PathStep::kIsArrayOfOne, {}, offsetof(SamplePath, all), 1},
                        descending[3]};
    PathStep right[2] = {{PathStep::kLiteral, {}, Json::kNumber, offsetof(SamplePath, two), 8}, descending[3]};
    PathStep plain[2] = {left[0], descending[3]};
    PathStep members[3] = {left[0], stepping[1], descending[3]};
    PathSubscript all{{0, 0}, {0, 1}};
    uint8_t two[8] = {32, 0, 0, 0, 0, 0x80, 2, 0};
    char key = 'k';
};

TEST_F(KindFuzz, JsonPath) {
    const JsonImage list = json_container(kJsonArray, {json_string("x"), json_number(25, 1), {Json::kNull, {}}});
    const JsonImage inner = json_container(kJsonObject, {json_string("k"), list});
    const JsonImage outer = json_container(kJsonObject, {json_string("a"), json_string("k"), inner, json_number(1, 0)});
    const std::vector<Image> sound = {outer.bytes, list.bytes, json_container(kJsonScalar, {json_number(-1, 4)}).bytes};
    SamplePath path;
    ASSERT_TRUE(json_path_exists({{Fenced(sound[0]).bytes(), Json::kDocument}}, {&path.header}).value);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Fenced document = damaged(sound);
        const uint32_t starts[] = {offsetof(SamplePath, descending), offsetof(SamplePath, stepping),
                                   offsetof(SamplePath, tests)};
        const uint32_t choice = below(3);
        path.header = {starts[choice], choice == 2, below(2) == 0, true, true};
        use(json_path_exists({{document.bytes(), Json::kDocument}}, {&path.header}));
        use(json_path_matches({{document.bytes(), Json::kDocument}}, {&path.header}));
    }
}

TEST_F(KindFuzz, Letters) {
    const std::vector<Image> sound = {text_image("plain, text, here"), text_image("Grüße, 日本語 🐘"), Image(700, 'a')};
    struct {
        TrigramSet set{0.3, 1, 4, {}};
        uint32_t slots[4] = {};
        CaseMap map{kUtf8, 2, {}};
        CaseMap::Entry entries[2] = {{256, 0x8182E3}, {0x4000, CaseMap::kUnsure}};
    } table;
    for (uint32_t code = 0; code < 256; ++code) table.map.of_byte[code] = code < 'A' ? CaseMap::kDropped : code;
    const uint32_t wanted = table.set.trigram('a', 'a', 'a');
    table.slots[slot_of_trigram(table.slots, 4, wanted)] = wanted;
    ASSERT_EQ(trigram_similarity(Fenced(sound[2]).bytes(), {&table.set}).value, 0.25);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Fenced text = damaged(sound);
        use(is_similar(text.bytes(), {&table.set}));
        use(compare_alphabetically(text.bytes(), often_sound(sound).bytes(), kLess, {&table.map}));
        use(alphabetical_ranks(text.bytes(), {&table.map}).latest);
    }
}

TEST_F(KindFuzz, Vectors) {
    const std::vector<Image> sound = {joined(words({3}), images_of({1.0F, -2.5F, 0.0F})),
                                      joined(words({19}), Image(size_t{4} * 19, 0x3C))};
    const std::vector<Image> halves = {joined(words({1}), Image(2, 0x3C)), joined(words({37}), Image(74, 0x3C))};
    const Fenced first(sound[0]);
    ASSERT_EQ((sum_vectors<Metric::kInnerProduct, false>(first.bytes(), first.bytes(), {}).value.sum), 7.25F);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        use_distance<Metric::kEuclidean, false>(damaged(sound).bytes(), often_sound(sound).bytes());
        use_distance<Metric::kCosine, false>(often_sound(sound).bytes(), damaged(sound).bytes());
        use_distance<Metric::kInnerProduct, true>(damaged(halves).bytes(), often_sound(halves).bytes());
        use_distance<Metric::kTaxicab, true>(often_sound(halves).bytes(), damaged(halves).bytes());
    }
}

TEST_F(KindFuzz, Places) {
    const auto head = [](uint8_t flags) { return Image{0, kWgs84 >> 8, kWgs84 & 0xFF, flags}; };
    const Image point = joined(words({Geometry::kPoint, 1}), images_of({3.0, 1.0}));
    const Image polygon = joined(words({Geometry::kPolygon, 2, 4, 4}), images_of<double>({0, 0, 9, 0, 9, 9, 0, 0}),
                                 images_of<double>({6, 1, 8, 1, 8, 4, 6, 1}));
    const Image box = images_of<float>({0, 9, 0, 9});
    const std::vector<Image> flat = {joined(head(0x40), point), joined(head(0x44), box, polygon),
                                     joined(head(0x04), box, words({Geometry::kPolygons, 2}), polygon, polygon),
                                     joined(head(0x50), Image(8), words({Geometry::kPoints, 1}), point),
                                     joined(head(0x41), words({Geometry::kLine, 2}), Image(48, 0x40))};
    const std::vector<Image> round = {joined(head(0x48), point),
                                      joined(head(0x48), words({Geometry::kPoint, 1}), images_of({-170.0, 40.0})),
                                      joined(head(0x4C), images_of<float>({0, 1, 0, 1, 0, 1}), polygon)};
    struct {
        Figure figure{{2}, {{-9, -9}, {9, 9}}, {0, 0.25, 2}, {0, 0.25, 2}, kWgs84, true};
        uint32_t firsts[3] = {0, 1, 2};
        Figure::Cell cells[4] = {Figure::kNearEdge, Figure::kOutside, Figure::kNearEdge, Figure::kInside};
        Edge edges[2] = {{{0, 0}, {5, 4}, 0, 0}, {{5, 4}, {0, 9}, 0, 0}};
    } prepared;
    const Grid grid{prepared.figure.box, {0, 1, 9}, {0, 1, 9}, kWgs84};
    ASSERT_TRUE(is_within({Fenced(flat[0]).bytes()}, {Fenced(flat[2]).bytes()}).value);
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Fenced a = damaged(flat);
        const Fenced b = below(2) == 0 ? Fenced(flat[0]) : often_sound(flat);
        use(boxes_overlap({a.bytes()}, {b.bytes()}));
        use(is_within({a.bytes()}, {b.bytes()}));
        use(intersect({a.bytes()}, {b.bytes()}));
        use(are_near({a.bytes()}, {b.bytes()}, below(5)));
        use(locate_in_figure({a.bytes()}, {&prepared.figure}));
        use(cell_of_point(a.bytes(), {&grid}));
        use(are_near_on_globe(a.bytes(), often_sound(round).bytes(), 1e6, {kFirstIsCast}));
        use(are_near_on_globe(damaged(round).bytes(), often_sound(round).bytes(), 1.54e7, {0}));
        use(globe_boxes_overlap({damaged(round).bytes()}, {often_sound(round).bytes()}, {0}));
    }
}

}  // namespace
}  // namespace pg_gpu
