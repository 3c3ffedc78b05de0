// Copies only those bytes of a heap page that the deform kernel will read, each to its own offset. It finds them with
// the kernel's own reader, so the kernel gets the same values from the copy, whatever its other bytes are.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "kernels/scan/deform.h"

namespace pg_gpu {

// With more rows than this, copying the whole page is as fast.
constexpr size_t kMaxRowsCopiedInPart = 24;

// Returns false, and leaves the copy unfinished, if a tuple is damaged or much of the page is needed.
inline bool copy_in_part(const uint8_t* page, std::span<const uint16_t> items, std::span<const Attribute> attributes,
                         uint8_t* copy) {
    constexpr uint32_t kLongestHeader = 7 + 4;  // of a varlena, with its padding
    constexpr uint32_t kWorthSkipping = 64;
    size_t copied = 0;
    const auto copy_bytes = [&](const uint8_t* first, const uint8_t* end) {
        std::memcpy(copy + (first - page), first, end - first);
        copied += end - first;
    };

    uint32_t last_item = 0;
    for (const uint16_t item : items) {
        if (item == 0 || item > kMaxItem) return false;
        last_item = std::max<uint32_t>(last_item, item);
        const uint32_t start = at_offset<uint32_t>(page, kPageHeaderBytes)[item - 1] % kPageBytes;
        __builtin_prefetch(page + start + kAttributeCountOffset);
        __builtin_prefetch(copy + start + kAttributeCountOffset, 1);
    }
    copy_bytes(page, page + kPageHeaderBytes + size_t{4} * last_item);

    for (const uint16_t item : items) {
        TupleReader reader(page, item);
        const uint8_t* first = reader.tuple();
        for (uint32_t index = 0; index < attributes.size() && reader.is_sound(); ++index) {
            const uint8_t* before = reader.unread();
            reader.next(attributes.data(), index);
            if (attributes[index].column != Attribute::kNone || reader.unread() - before < kWorthSkipping) continue;
            copy_bytes(first, before + kLongestHeader);
            first = reader.unread();
        }
        if (!reader.is_sound() || copied + (reader.unread() - first) > kPageBytes / 4) return false;
        copy_bytes(first, reader.unread());
    }
    return true;
}

}  // namespace pg_gpu
