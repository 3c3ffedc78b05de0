// Hands out runs of granules, lowest first, so that a lightly used arena touches few pages. Not thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace pg_gpu {

// Followed by its map of used granules.
class Arena {
public:
    static constexpr size_t kGranuleBytes = size_t{64} << 10;

    struct Extent {
        uint32_t first;
        uint32_t count;
    };

    static size_t bytes_to_manage(size_t arena_bytes) { return sizeof(Arena) + arena_bytes / kGranuleBytes; }
    explicit Arena(size_t arena_bytes);

    std::optional<Extent> allocate(size_t bytes);
    void release(Extent extent);
    [[nodiscard]] size_t free_bytes() const { return free_ * kGranuleBytes; }

private:
    uint8_t* used() { return reinterpret_cast<uint8_t*>(this + 1); }

    size_t granules_;
    size_t free_;
};

}  // namespace pg_gpu
