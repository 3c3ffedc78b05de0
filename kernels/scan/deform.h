// The kernels that turn heap pages into columns.
//
// A page may be damaged, or may change under a chunk that was abandoned. So nothing read from a page is trusted:
// every offset is read once and checked, and a row that fails a check is undecided.
#pragma once

#include "kernels/base/pace.h"
#include "kernels/scan/heap_pages.h"
#include "kernels/values/packed.h"
#include "kernels/values/stored.h"

namespace pg_gpu {

// PostgreSQL's page and tuple layout. src/feed/heap_reader.cpp asserts that the server's is the same.
constexpr uint32_t kPageHeaderBytes = 24;
constexpr uint32_t kTupleHeaderBytes = 23;
constexpr uint32_t kAttributeCountOffset = 18;
constexpr uint32_t kInfoMaskOffset = 20;
constexpr uint32_t kDataStartOffset = 22;
constexpr uint32_t kMaxItem = (kPageBytes - kPageHeaderBytes) / 4;

// Reads the contents of a plain varlena.
PORTABLE Value read_varlena(Bytes contents, bool long_header, const Attribute& attribute) {
    const bool oversized_header = long_header && contents.size <= kMaxShortVarlena;
    if (attribute.storage != Storage::kDecimal) {
        return {address_of(contents.data), contents.size, oversized_header ? kLongHeaderDetail : uint8_t{0}};
    }
    // A numeric is rebuilt when a row comes from the cache, so it must be in the form that rebuilding gives.
    const Maybe<Decimal> number = read_numeric(contents);
    if (!number.is_present() || oversized_header || (contents.data[1] & 0x80) == 0) return absent(undecided);
    const bool as_declared = number.value.scale == attribute.fixed_scale && number.value.high == 0 &&
                             magnitude(number.value.low) < power_of_ten(18);
    if (attribute.fixed_scale != Attribute::kNone && !as_declared && !number.value.is_nan()) return absent(undecided);
    return pack(number);
}

// Steps through the attributes of one tuple.
class TupleReader {
public:
    PORTABLE TupleReader(const uint8_t* page, uint32_t item) {
        if (item == 0 || item > kMaxItem) return;
        const uint32_t pointer = at_offset<uint32_t>(page, kPageHeaderBytes)[item - 1];
        const uint32_t start = pointer & 0x7FFF;
        const bool is_normal = ((pointer >> 15) & 3) == 1;
        size_ = pointer >> 17;
        if (!is_normal || start % 8 != 0 || size_ < kTupleHeaderBytes || start + size_ > kPageBytes) return;
        tuple_ = page + start;
        stored_ = *at_offset<uint16_t>(tuple_, kAttributeCountOffset) & 0x7FF;
        has_nulls_ = (tuple_[kInfoMaskOffset] & 1) != 0;
        position_ = tuple_[kDataStartOffset];
        sound_ = position_ <= size_ && kTupleHeaderBytes + (has_nulls_ ? divide_up(stored_, 8U) : 0) <= position_;
    }

    // Call it for each attribute in turn. The value means nothing if the attribute has no column.
    PORTABLE Value next(const Attribute* attributes, uint32_t index) {
        const Attribute& attribute = attributes[index];
        toasted_ = nullptr;
        if (!sound_) return absent(undecided);
        if (index >= stored_) return attribute.missing.in(attributes);
        if (has_nulls_ && ((tuple_[kTupleHeaderBytes + index / 8] >> (index % 8)) & 1) == 0) return absent(null);
        if (attribute.length < 0) return next_varlena(attribute);
        position_ = align_up<uint32_t>(position_, attribute.alignment);
        const uint8_t* data = take(attribute.length);
        if (data == nullptr || attribute.column == Attribute::kNone) return absent(undecided);
        return read_fixed(data, attribute.length, attribute.storage);
    }

    [[nodiscard]] PORTABLE bool is_sound() const { return sound_; }
    [[nodiscard]] PORTABLE const uint8_t* tuple() const { return tuple_; }
    // The start of the last attribute, if that is wanted as bytes but is compressed or stored elsewhere.
    [[nodiscard]] PORTABLE const uint8_t* toasted() const { return sound_ ? toasted_ : nullptr; }
    // While the tuple is sound, nothing from here on has been read.
    [[nodiscard]] PORTABLE const uint8_t* unread() const { return tuple_ + position_; }

private:
    PORTABLE const uint8_t* take(uint32_t bytes) {
        sound_ = sound_ && position_ + bytes <= size_;
        if (!sound_) return nullptr;
        position_ += bytes;
        return tuple_ + position_ - bytes;
    }

    PORTABLE Value next_varlena(const Attribute& attribute) {
        constexpr uint32_t kToastPointerBytes = 17;  // after the first byte
        // Only a four-byte header is aligned, and padding is zero, which no one-byte header is.
        if (position_ < size_ && tuple_[position_] == 0) position_ = align_up<uint32_t>(position_, attribute.alignment);
        const uint8_t* header = take(1);
        if (header == nullptr) return absent(undecided);
        const uint32_t first = *header;
        const bool compressed = (first & 3) == 2;
        if ((first == 1 || compressed) && attribute.storage == Storage::kVarlena) toasted_ = header;
        if (first == 1) {
            take(kToastPointerBytes);
            return absent(undecided);
        }
        const bool long_header = (first & 1) == 0;
        if (long_header && take(3) == nullptr) return absent(undecided);
        const uint32_t total = long_header ? read_unaligned<uint32_t>(header) >> 2 : first >> 1;
        const uint32_t header_bytes = long_header ? 4 : 1;
        sound_ = total >= header_bytes;
        const uint8_t* contents = take(total - header_bytes);
        if (contents == nullptr || compressed || attribute.column == Attribute::kNone) return absent(undecided);
        return read_varlena({contents, total - header_bytes}, long_header, attribute);
    }

    const uint8_t* tuple_ = nullptr;
    const uint8_t* toasted_ = nullptr;
    uint32_t size_ = 0;
    uint32_t position_ = 0;
    uint32_t stored_ = 0;
    bool has_nulls_ = false;
    bool sound_ = false;
};

struct HeapPages {
    const StreamedPage* list;
    uint32_t count;
    const uint8_t* source;  // what StreamedPage::source indexes
    uint8_t* copies;        // if not null, the pages are here instead, in order

    [[nodiscard]] PORTABLE const uint8_t* data(uint32_t index) const {
        return copies != nullptr ? copies + size_t{index} * kPageBytes
                                 : source + size_t{list[index].source} * kPageBytes;
    }
};

struct GatherTask {
    static constexpr const char* kName = "gather";

    HeapPages pages;
};

// Fetches scattered pages from host memory. A warp takes a page, with all of a lane's loads in flight at once.
PORTABLE void run_kernel(const GatherTask& task, const Pacing& /*pacing*/, Worker worker) {
    constexpr uint32_t kDepth = 8;
    for (uint32_t page = worker.index; page < task.pages.count; page += worker.count) {
        const auto* from = at_offset<WideWord>(task.pages.source, size_t{task.pages.list[page].source} * kPageBytes);
        auto* to = at_offset<WideWord>(task.pages.copies, size_t{page} * kPageBytes);
        for (uint32_t i = warp::lane(); i < kPageBytes / sizeof(WideWord); i += kDepth * warp::kLanes) {
            WideWord words[kDepth];
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) words[k] = from[i + k * warp::kLanes];
            UNROLL
            for (uint32_t k = 0; k < kDepth; ++k) to[i + k * warp::kLanes] = words[k];
        }
    }
}

// One lane would wait for each tuple in turn. So it asks for a page's tuples, and for the line pointers of the next.
PORTABLE void prefetch_page([[maybe_unused]] const HeapPages& pages, [[maybe_unused]] uint32_t index) {
#ifndef __CUDA_ARCH__
    constexpr uint32_t kLineBytes = 64;
    if (index + 1 >= pages.count) return;
    const uint32_t rows = pages.list[index + 1].first_row - pages.list[index].first_row;
    const uint32_t pointer_bytes = lesser(kPageHeaderBytes + 4 * rows, kPageBytes);
    for (uint32_t offset = 0; offset < pointer_bytes; offset += kLineBytes)
        __builtin_prefetch(pages.data(index + 1) + offset);
    const uint8_t* page = pages.data(index);
    for (uint32_t offset = kPageHeaderBytes; offset < pointer_bytes; offset += 4) {
        const uint8_t* tuple = page + *at_offset<uint16_t>(page, offset) % kPageBytes;
        __builtin_prefetch(tuple + kAttributeCountOffset);
        __builtin_prefetch(tuple + kLineBytes);
    }
#endif
}

struct DeformTask {
    static constexpr const char* kName = "deform";

    HeapPages pages;
    const uint16_t* items;
    const Attribute* attributes;
    uint32_t attribute_count;
    const Segment* segment;  // that it fills
    uint32_t* has_toasted;   // null, or a word in the host's memory that it sets if it meets such a value
};

// A warp takes a page and a lane a row. Strings stay where they are in the page.
PORTABLE void run_kernel(const DeformTask& task, const Pacing& pacing, Worker worker) {
    const Segment& segment = *task.segment;
    for_each_item(pacing, worker, task.pages.count, [&](uint32_t index) {
        const StreamedPage page = task.pages.list[index];
        const uint8_t* data = task.pages.data(index);
        prefetch_page(task.pages, index + 1);
        const uint32_t end_row = task.pages.list[index + 1].first_row;
        bool has_toasted = false;
        for (uint32_t row = page.first_row + warp::lane(); row < end_row; row += warp::kLanes) {
            reinterpret_cast<uint32_t*>(segment.locators.data)[row] =
                index << Segment::kFreshItemBits | task.items[row];
            TupleReader reader(data, task.items[row]);
            for (uint32_t attribute = 0; attribute < task.attribute_count; ++attribute) {
                const Value value = reader.next(task.attributes, attribute);
                const int16_t position = task.attributes[attribute].column;
                if (position == Attribute::kNone) continue;
                const PackedColumn& column = segment.columns()[position];
                column.low.wide()[row] = value.low;
                if (column.high.bits != 0) column.high.wide()[row] = value.high;
                column.tag.data[row] = value.tag;
                has_toasted = has_toasted || reader.toasted() != nullptr;
            }
        }
        if (task.has_toasted != nullptr && warp::any(has_toasted) && warp::lane() == 0)
            atomic::write(task.has_toasted, 1U);
    });
}

}  // namespace pg_gpu
