// What a backend asks of a device for one chunk, and what it is told.
//
// A chunk has one buffer in the queue's arena. It starts with the input, which goes to the device in one copy:
// the program, then the sections named here. The result and any copied pages come after that.
#pragma once

#include <algorithm>
#include <span>
#include <variant>

#include "kernels/scan/pack.h"
#include "kernels/scan/row_set.h"
#include "kernels/scan/toasted.h"
#include "src/queue/gauge.h"
#include "src/queue/query_request.h"

namespace pg_gpu {

// The cache and running queries share a device's memory.
enum class Tenant : uint8_t { kCache, kQuery };

// What a scan of either kind asks.
struct ScanRequest {
    size_t input_bytes;
    ChunkColumns columns;  // with their positions, if they are resident

    // Left blank for the service, which needs memory that the device can copy from.
    Section<Part> parts;
    Section<uint32_t> first_tiles;
};

// The values that a chunk's pages have compressed or out of line.
struct Detoasted {
    Section<ToastedValue> values;
    Section<uint8_t> bytes;
    uint32_t longest;
};

// Heap pages.
struct StreamedRequest : ScanRequest {
    bool is_in_place;            // they are in shared buffers, and not among the copies
    bool keeps;                  // their columns, as a segment
    Tenant tenant;               // whose memory that takes
    Tier tier;                   // that is tried first. The host's is tried last
    bool is_load;                // no query waits for it
    Section<FreshColumn> fresh;  // `columns`, and then any more that are kept
    Section<Attribute> attributes;
    Section<StreamedPage> pages;  // not counting the entry that ends the list
    Section<uint16_t> items;
    Section<uint8_t> copies;
    Section<uint8_t> result;  // the bitmap of selected rows, then that of undecided ones, in whole tiles
    Detoasted detoasted;
    // A word that starts as zero, if the pages are to be kept but the backend has not looked for such values.
    Section<uint32_t> has_toasted;

    // Left blank for the service.
    Section<uint8_t> segment;
    Section<Measurement> measurements;
    Section<uint8_t> packed_header;
    Section<Strip> strips;  // of the segment: at most one for each column

    // Once it has run. It is then not kept.
    [[nodiscard]] bool lacks_detoasted(const uint8_t* buffer) const {
        return has_toasted.count > 0 && *has_toasted.in(buffer) != 0;
    }
};

// The rows of resident segments.
struct ResidentRequest : ScanRequest {
    Section<SegmentUse> uses;
    Section<PageMask> masks;
    Section<ColumnPosition> positions;  // of the columns in each table, if there are several
    uint32_t output_count;
    std::array<uint8_t, kMaxColumns> outputs;
    Section<uint8_t> result;  // a row set

    Section<RowSetHeader> totals;  // left blank for the service
};

// A gauge has no program. Its buffer is the host memory that it measures, and its kernel time is the answer.
using Request = std::variant<StreamedRequest, ResidentRequest, Gauge, MemoryRequest, PartsRequest, CommandRequest>;

// What a request needs of the device that takes it.
enum class Source : uint8_t { kCopiedPages, kPagesInPlace, kResident, kGauge, kQuery };

inline bool is_streamed(Source source) { return source <= Source::kPagesInPlace; }  // so any device may do

inline Source source_of(const Request& request) {
    if (const auto* streamed = std::get_if<StreamedRequest>(&request))
        return streamed->is_in_place ? Source::kPagesInPlace : Source::kCopiedPages;
    if (std::holds_alternative<ResidentRequest>(request)) return Source::kResident;
    return std::holds_alternative<Gauge>(request) ? Source::kGauge : Source::kQuery;
}

// Device memory that each row of a streamed chunk takes for a column.
inline size_t deformed_bytes(Storage storage) { return (uses_high(storage) ? 2 : 1) * sizeof(int64_t) + 1; }

// How many columns the header of a segment that keeps these needs room for.
inline uint32_t position_count(std::span<const FreshColumn> columns) {
    return columns.empty() ? 0 : std::ranges::max(columns, {}, &FreshColumn::position).position + 1;
}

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
    uint64_t rows;  // that the chunk covers
    uint32_t pages_resident;
    uint32_t pages_skipped;
    uint32_t parts;
    SegmentHandle segment;   // if it was kept. It is released with the slot, unless the backend clears this
    Tier tier;               // that has it
    uint64_t segment_bytes;  // that it takes or would have taken
    uint8_t* address;        // of a block of query memory, whose handle is `segment`
    bool lacks_memory;       // and that is why its commands were refused
    bool frees_soon;         // if a block was refused: released memory waits only for the chunks that are running
};

// Places arrays one after another in a block of bytes.
class BlockLayout {
public:
    template <class T>
    Section<T> add(size_t count, size_t alignment = 16) {
        size_ = align_up(size_, alignment);
        const Section<T> section{size_, count};
        size_ += count * sizeof(T);
        return section;
    }
    [[nodiscard]] size_t size() const { return size_; }

private:
    size_t size_ = 0;
};

}  // namespace pg_gpu
