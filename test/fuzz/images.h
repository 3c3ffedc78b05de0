// Sound values in PostgreSQL's stored forms, without their varlena headers.
#pragma once

#include <string_view>

#include "kernels/values/json.h"
#include "test/fuzz/damage.h"

namespace pg_gpu {

inline void add(Image& image, const Image& more) { image.insert(image.end(), more.begin(), more.end()); }

template <class T>
Image image_of(T number) {
    Image image(sizeof(T));
    memcpy(image.data(), &number, sizeof(T));
    return image;
}

inline Image text_image(std::string_view text) { return {text.begin(), text.end()}; }

inline Image numeric_image(int128_t units, int scale) {
    Image image(kMaxStoredDecimalBytes);
    image.resize(write_numeric(Decimal::of(units, scale), image.data()));
    return image;
}

inline Image with_long_header(const Image& contents) {
    Image image = image_of(static_cast<uint32_t>(contents.size() + 4) << 2);
    add(image, contents);
    return image;
}

inline Image with_short_header(const Image& contents) {
    Image image = image_of(static_cast<uint8_t>((contents.size() + 1) << 1 | 1));
    add(image, contents);
    return image;
}

// Of at most eight elements, each a multiple of four bytes apart. An empty image is a NULL.
inline Image array_image(const std::vector<uint32_t>& lengths, const std::vector<Image>& elements) {
    uint8_t bitmap = 0;
    for (size_t i = 0; i < elements.size(); ++i) bitmap |= elements[i].empty() ? 0 : 1 << i;
    const bool has_nulls = bitmap != (1 << elements.size()) - 1;
    const auto dimensions = static_cast<uint32_t>(lengths.size());
    const uint32_t data_offset = align_up(16 + 8 * dimensions + (has_nulls ? 1 : 0), 8U);
    Image image;
    for (const uint32_t word : {dimensions, has_nulls ? data_offset : 0, 0U}) add(image, image_of(word));
    for (const uint32_t length : lengths) add(image, image_of(length));
    for (uint32_t i = 0; i < dimensions; ++i) add(image, image_of(int32_t{1}));
    image.push_back(bitmap);
    image.resize(data_offset - 4);
    for (const Image& element : elements) {
        image.resize(align_up<size_t>(image.size(), 4));
        add(image, element);
    }
    return image;
}

struct JsonImage {
    Json::Kind kind;
    Image bytes;
};

inline JsonImage json_string(std::string_view text) { return {Json::kString, text_image(text)}; }

inline JsonImage json_number(int64_t units, int scale) {
    return {Json::kNumber, with_long_header(numeric_image(units, scale))};
}

constexpr uint32_t kJsonObject = 0x20000000;
constexpr uint32_t kJsonArray = 0x40000000;
constexpr uint32_t kJsonScalar = 0x50000000;

// An object's children are its keys and then its values.
inline JsonImage json_container(uint32_t flags, const std::vector<JsonImage>& children) {
    Image image = image_of(static_cast<uint32_t>(flags | children.size() / (flags == kJsonObject ? 2 : 1)));
    Image data;
    for (const JsonImage& child : children) {
        const size_t start = data.size();
        if (child.kind == Json::kNumber || child.kind == Json::kContainer) data.resize(align_up<size_t>(start, 4));
        add(data, child.bytes);
        const uint32_t holds_end = image.size() == 4 ? 1U << 31 : 0;
        add(image,
            image_of(static_cast<uint32_t>(holds_end | (child.kind - Json::kString) << 28 | (data.size() - start))));
    }
    add(image, data);
    return {Json::kContainer, image};
}

}  // namespace pg_gpu
