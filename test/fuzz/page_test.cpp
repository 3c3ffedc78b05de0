// No damage to a heap page makes the deform kernel leave it, or give a string that does. Nor does the kernel
// read anything that a partial copy leaves out.
#include "kernels/scan/deform.h"
#include "src/feed/partial_copy.h"
#include "test/fuzz/images.h"

namespace pg_gpu {
namespace {

constexpr Attribute attribute(int16_t length, uint8_t alignment, Storage storage, int8_t column) {
    return {length, alignment, storage, column, Attribute::kNone, {{0, 0, kNullTag}, false}};
}

constexpr Attribute kAttributes[] = {
    attribute(2, 2, Storage::kInteger, 0),    attribute(-1, 4, Storage::kVarlena, 1),
    attribute(8, 8, Storage::kFloat8, 2),     attribute(-1, 4, Storage::kVarlena, Attribute::kNone),
    attribute(-1, 4, Storage::kDecimal, 3),   attribute(16, 1, Storage::kPair, 4),
    attribute(6, 4, Storage::kFixedBytes, 5), attribute(-1, 8, Storage::kVarlena, 6)};
constexpr uint32_t kColumns = 7;
constexpr uint32_t kTuples = 4;

// An empty image is a NULL.
Image tuple_image(const std::vector<Image>& values) {
    Image tuple(24);
    tuple[kAttributeCountOffset] = static_cast<uint8_t>(values.size());
    tuple[kDataStartOffset] = 24;
    for (size_t i = 0; i < values.size(); ++i) {
        if (values[i].empty()) {
            tuple[kInfoMaskOffset] = 1;
            continue;
        }
        tuple[kTupleHeaderBytes] |= 1 << i;
        const bool has_short_header = kAttributes[i].length < 0 && (values[i][0] & 1) != 0;
        if (!has_short_header) tuple.resize(align_up<size_t>(tuple.size(), kAttributes[i].alignment));
        add(tuple, values[i]);
    }
    return tuple;
}

class PageFuzz : public FuzzTest {
protected:
    PageFuzz() {
        const Image small = image_of(int16_t{7});
        const Image word = with_short_header(text_image("word"));
        const Image line = with_long_header(Image(130, 'x'));
        const Image number = with_short_header(numeric_image(-12345, 2));
        Image toast_pointer(18, 18);
        toast_pointer[0] = 1;
        add_tuple(1, {small, word, image_of(1.5), line, number, Image(16, 3), Image(6, 4), word});
        add_tuple(2, {small, {}, image_of(2.5), toast_pointer, number, {}, Image(6, 4), line});
        add_tuple(3, {small, line, {}, word, with_long_header(numeric_image(1, 0))});
        add_tuple(4, {small});
        for (uint32_t i = 0; i < kColumns; ++i) {
            segment_.columns[i] = PackedColumn::of({plane(lows_[i], 8), plane(highs_[i], 8), plane(tags_[i], 1)});
        }
    }

    void add_tuple(uint32_t item, const std::vector<Image>& values) {
        const Image tuple = tuple_image(values);
        upper_ -= align_up<size_t>(tuple.size(), 8);
        std::copy(tuple.begin(), tuple.end(), sound_.begin() + upper_);
        at_offset<uint32_t>(sound_.data(), kPageHeaderBytes)[item - 1] = upper_ | 1 << 15 | tuple.size() << 17;
    }

    static Plane plane(void* data, uint32_t width) { return {static_cast<uint8_t*>(data), 0, 0, width}; }

    void deform(const Image& page, const uint16_t* items) {
        const StreamedPage pages[] = {{0, 0, 0}, {0, 0, kTuples}};
        uint32_t next_item = 0;
        PauseSignals signals{};
        Pacing pacing{&signals, &signals.paused_launch, &next_item, 1, Pacing::kSliceTicks, false};
        const DeformTask task{
            {pages, 1, page.data(), nullptr}, items, kAttributes, std::size(kAttributes), &segment_.header, nullptr};
        for (; next_item < task.pages.count; pacing.resumes = true) run_kernel(task, pacing, {0, 1, nullptr});
    }

    Image damaged_page() {
        Image page = sound_;
        if (below(3) == 0) damage(&page[kPageHeaderBytes], size_t{4} * kTuples);
        for (uint32_t i = 0; i < 3; ++i) damage(&page[upper_], kPageBytes - upper_);
        return page;
    }

    // Every value of the page, with each string's contents in place of its address.
    Image deformed(const Image& page, const uint16_t* items) {
        deform(page, items);
        Image all;
        for (const Attribute& one : kAttributes) {
            for (uint32_t row = 0; row < kTuples && one.column != Attribute::kNone; ++row) {
                const Value value = segment_.columns[one.column][row];
                use(value.is_undecided() ? undecided : Maybe<int64_t>(value.low));
                add(all, image_of(value.tag));
                add(all, image_of(value.high));
                const bool is_string = value.is_present() && holds_bytes(one.storage);
                const uint8_t* string = is_string ? unpack<Bytes>(value).data : nullptr;
                add(all, is_string ? Image(string, string + value.high) : image_of(value.low));
            }
        }
        return all;
    }

    Image sound_ = Image(kPageBytes);
    uint32_t upper_ = kPageBytes;
    int64_t lows_[kColumns][kTuples] = {};
    int64_t highs_[kColumns][kTuples] = {};
    uint8_t tags_[kColumns][kTuples + kPlanePadding] = {};
    uint32_t locators_[kTuples] = {};
    struct {
        Segment header;
        PackedColumn columns[kColumns];
    } segment_{{nullptr, PackedPlane::of({at_offset<uint8_t>(locators_, 0), 0, 0, 4}), Segment::kFreshItemBits}, {}};
};

TEST_F(PageFuzz, Deform) {
    uint16_t items[kTuples] = {1, 2, 3, 4};
    deform(sound_, items);
    ASSERT_EQ(segment_.columns[3][1].low, -12345);
    ASSERT_EQ(segment_.columns[6][1].high, 130);
    ASSERT_TRUE(segment_.columns[1][3].is_null());
    for (uint64_t trial = 0; trial < trials_; ++trial) {
        const Image page = damaged_page();
        items[3] = below(2) == 0 ? 4 : below(1 << 16);
        deform(page, items);
        for (const Attribute& one : kAttributes) {
            for (uint32_t row = 0; row < kTuples && one.column != Attribute::kNone; ++row) {
                const Value value = segment_.columns[one.column][row];
                if (!value.is_present() || !holds_bytes(one.storage)) {
                    use(value.is_undecided() ? undecided : Maybe<int64_t>(value.low));
                    continue;
                }
                ASSERT_GE(value.low, address_of(page.data()));
                ASSERT_LE(value.low + value.high, address_of(page.data()) + kPageBytes);
                use(unpack<Bytes>(value));
            }
        }
    }
}

TEST_F(PageFuzz, PartialCopy) {
    uint16_t items[kTuples] = {1, 2, 3, 4};
    Image copy(kPageBytes);
    ASSERT_TRUE(copy_in_part(sound_.data(), items, kAttributes, copy.data()));
    ASSERT_NE(copy, sound_);
    for (uint64_t trial = 0; trial < trials_ / 4; ++trial) {
        const Image page = damaged_page();
        items[3] = below(8) > 0 ? 4 : below(1 << 16);
        copy.assign(kPageBytes, below(256));
        if (!copy_in_part(page.data(), items, kAttributes, copy.data())) continue;
        ASSERT_EQ(deformed(copy, items), deformed(page, items));
    }
}

}  // namespace
}  // namespace pg_gpu
