#include "src/service/slab_pool.h"

namespace pg_gpu {
namespace {

constexpr size_t kSmallestSlab = size_t{2} << 20;
constexpr size_t kLargestSlab = size_t{128} << 20;

}  // namespace

std::optional<SlabPool::Piece> SlabPool::Slab::take(size_t wanted) {
    if (free_bytes < wanted || wanted >= refused_bytes) return std::nullopt;
    const auto gap = std::find_if(gaps.begin(), gaps.end(), [&](const auto& other) { return other.second >= wanted; });
    if (gap == gaps.end()) {
        refused_bytes = wanted;
        return std::nullopt;
    }
    const Piece piece{gap->first, wanted};
    if (gap->second > wanted) gaps.emplace(gap->first + wanted, gap->second - wanted);
    gaps.erase(gap);
    free_bytes -= wanted;
    return piece;
}

std::optional<SlabPool::Piece> SlabPool::allocate(size_t bytes, size_t limit, size_t headroom) {
    bytes = align_up(bytes, kAlignment);
    if (reserved_ > limit) return std::nullopt;
    for (Slab& slab : slabs_) {
        if (const std::optional<Piece> piece = slab.take(bytes)) return piece;
    }
    // Slabs grow with the pool, so that a small cache stays small. Each ends in room for reading past a plane.
    const size_t needed = bytes + kOverreadBytes;
    const size_t usual = std::min(std::clamp(reserved_, kSmallestSlab, kLargestSlab), limit / 8);
    const size_t size = std::min(std::max(usual, needed), limit - reserved_);
    if (size < needed || (tier_ == Tier::kDevice && device_.free_memory() < size + headroom)) return std::nullopt;
    try {
        DeviceMemory memory = device_.allocate(size, tier_);
        uint8_t* start = memory.get();
        // Smallest first, so that small pieces leave the large slabs to large ones.
        const auto larger = std::ranges::find_if(slabs_, [&](const Slab& slab) { return slab.bytes > size; });
        reserved_ += size;
        return slabs_
            .insert(larger, {std::move(memory), size, size - kOverreadBytes, {{start, size - kOverreadBytes}}, {}})
            ->take(bytes);
    } catch (const OutOfDeviceMemory&) {
        return std::nullopt;
    }
}

size_t SlabPool::used_bytes() const {
    size_t used = 0;
    for (const Slab& slab : slabs_) used += slab.bytes - kOverreadBytes - slab.free_bytes;
    return used;
}

void SlabPool::trim(Instant time) {
    slabs_.remove_if([&](const Slab& slab) {
        const bool is_unneeded = slab.free_bytes == slab.bytes - kOverreadBytes && slab.release_time < time;
        reserved_ -= is_unneeded ? slab.bytes : 0;
        return is_unneeded;
    });
}

void SlabPool::release(Piece piece) {
    const auto slab = std::find_if(slabs_.begin(), slabs_.end(), [&](const Slab& other) {
        return other.memory.get() <= piece.start && piece.start < other.memory.get() + other.bytes;
    });
    slab->free_bytes += piece.bytes;
    slab->release_time = Clock::now();
    slab->refused_bytes = SIZE_MAX;
    const auto joins_next = [&](auto gap) {
        const auto next = std::next(gap);
        if (next == slab->gaps.end() || gap->first + gap->second != next->first) return;
        gap->second += next->second;
        slab->gaps.erase(next);
    };
    const auto gap = slab->gaps.emplace(piece.start, piece.bytes).first;
    joins_next(gap);
    if (gap != slab->gaps.begin()) joins_next(std::prev(gap));
}

}  // namespace pg_gpu
