// What a backend asks of a device for a whole query.
//
// The backend runs the query. It asks for blocks of device memory and for the addresses of its tables' segments, and
// then sends *commands* that name those addresses: a few kernels at a time, until it needs a count to go on.
#pragma once

#include <variant>
#include "kernels/catalog.h"
#include "kernels/values/shape.h"
#include "src/queue/device_status.h"
#include "src/queue/segment_use.h"

namespace pg_gpu {

// For a block of query memory. The report has its handle and its address.
struct MemoryRequest {
    size_t bytes;
    Tier tier;
    bool displaces_cache;  // if there is no room, the cache's share is to shrink
};

// For the rows of a scan's segments.
struct PartsRequest {
    Section<SegmentUse> uses;
    Section<PageMask> masks;
    Section<ColumnPosition> positions;  // of the columns, for each table that the uses name

    // The answer. The report has the number of parts and of their rows.
    Section<Part> parts;        // without their live pages and positions
    Section<uint32_t> of_uses;  // which use each part is of
    Section<Shape> shapes;      // of each column; they mean nothing if there is no part
};

struct Upload {
    uint8_t* to;
    Section<uint8_t> from;  // in the request's buffer
};

struct Download {
    Section<uint8_t> to;
    const uint8_t* from;
};

// A launch of the interpreter. The service chooses its batches, and gives it memory to work in.
struct Interpret {
    EvaluateTask task;
    Program header;  // of the task's program
};

using Command = std::variant<Upload, Download, Interpret, Launch>;

// So few that the device makes progress, and sees a cancel, even if none of them lasts long enough to pause.
constexpr size_t kMaxCommands = 32;

struct CommandRequest {
    // The first of the query's memory to be released. While this service has it, every address is still good.
    SegmentHandle guard;
    Section<Command> commands;
    bool is_secret = false;  // its size, and that it is made at all, may depend on rows that the user must not see
};

}  // namespace pg_gpu
