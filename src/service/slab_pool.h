// A tier's memory, taken in slabs as it is needed. Asking the driver for each segment or each query would be slow, and
// would waste most of a small one. Not thread-safe.
#pragma once

#include <list>
#include <map>
#include <optional>

#include "src/device/device.h"

namespace pg_gpu {

class SlabPool {
public:
    static constexpr size_t kAlignment = 256;

    struct Piece {
        uint8_t* start;
        size_t bytes;
    };

    SlabPool(Device& device, Tier tier) : device_(device), tier_(tier) {}

    // Returns nothing if the pool would outgrow `limit`, or would leave the device less than `headroom`.
    std::optional<Piece> allocate(size_t bytes, size_t limit, size_t headroom);
    // Of a piece, or of any aligned part of one.
    void release(Piece piece);
    // Gives back the slabs that have been empty since before that time.
    void trim(Instant time = Instant::max());

    [[nodiscard]] size_t reserved_bytes() const { return reserved_; }
    [[nodiscard]] size_t used_bytes() const;

private:
    struct Slab {
        DeviceMemory memory;
        size_t bytes;
        size_t free_bytes;
        std::map<uint8_t*, size_t> gaps;
        Instant release_time;
        size_t refused_bytes = SIZE_MAX;  // no gap is as long

        std::optional<Piece> take(size_t wanted);
    };

    Device& device_;
    Tier tier_;
    std::list<Slab> slabs_;
    size_t reserved_ = 0;
};

}  // namespace pg_gpu
