// What a backend asks of a device for one chunk, and what it is told.
//
// A chunk has one buffer in the queue's arena. It starts with the input, which goes to the device in one copy:
// the program, then the sections named here. The result and any copied pages come after that.
#pragma once

#include "kernels/job.h"
#include "src/queue/doorbell.h"

namespace pg_gpu {

struct Request {
    enum class Source : uint8_t { kCopiedPages, kPagesInPlace };

    Source source;
    uint32_t input_bytes;
    uint32_t column_count;

    Section<Attribute> attributes;
    Section<StreamedPage> pages;  // not counting the entry that ends the list
    Section<uint16_t> items;
    Section<uint8_t> copies;

    // Left blank for the service, since they hold device addresses.
    Section<Part> parts;
    Section<uint32_t> first_tiles;
    Section<uint8_t> segment;

    // For heap pages: the bitmap of selected rows, then that of undecided ones, in whole tiles.
    Section<uint8_t> result;
};

// Device memory that each row of a streamed chunk takes for a column.
inline size_t deformed_bytes(Storage storage) { return (uses_high(storage) ? 2 : 1) * sizeof(int64_t) + 1; }

inline size_t bitmap_bytes(uint32_t tiles) { return size_t{tiles} * kTileWords * sizeof(uint32_t); }

struct Timings {
    Duration queue;
    Duration copy_in;
    Duration kernel;
    Duration copy_out;
};

struct Report {
    uint32_t device;
    Timings timings;
};

// Places arrays one after another in a block of bytes.
class BlockLayout {
public:
    template <class T>
    Section<T> add(size_t count, size_t alignment = 16) {
        size_ = align_up(size_, alignment);
        const Section<T> section{static_cast<uint32_t>(size_), static_cast<uint32_t>(count)};
        size_ += count * sizeof(T);
        return section;
    }
    [[nodiscard]] size_t size() const { return size_; }

private:
    size_t size_ = 0;
};

}  // namespace pg_gpu
