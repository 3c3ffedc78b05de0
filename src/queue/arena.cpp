#include "src/queue/arena.h"

#include "kernels/base/platform.h"

namespace pg_gpu {

Arena::Arena(size_t arena_bytes) : granules_(arena_bytes / kGranuleBytes), free_(granules_) {
    memset(used(), 0, granules_);
}

std::optional<Arena::Extent> Arena::allocate(size_t bytes) {
    const size_t count = divide_up(bytes, kGranuleBytes);
    uint8_t* const end = used() + granules_;
    for (uint8_t* start = used(); count <= free_;) {
        start = static_cast<uint8_t*>(memchr(start, 0, end - start));
        if (start == nullptr || start + count > end) break;
        if (auto* taken = static_cast<uint8_t*>(memchr(start, 1, count))) {
            start = taken;
            continue;
        }
        memset(start, 1, count);
        free_ -= count;
        return Extent{static_cast<uint32_t>(start - used()), static_cast<uint32_t>(count)};
    }
    return std::nullopt;
}

void Arena::release(Extent extent) {
    memset(used() + extent.first, 0, extent.count);
    free_ += extent.count;
}

}  // namespace pg_gpu
