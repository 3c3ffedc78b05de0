// A cached table's segments, oldest first, in the directory's memory.
//
// A scan of a large table looks at thousands, which have left the processor's caches if the last scan was a second ago.
// So this is an array and not a linked list: the next ones can be fetched ahead.
#pragma once

#include "src/cache/directory_memory.h"

namespace pg_gpu {

template <class Segment>
class SegmentList {
public:
    [[nodiscard]] uint32_t size() const { return count_; }
    [[nodiscard]] Segment& operator[](uint32_t index) const { return *members_[index]; }

    // `visit` must not change the list.
    template <class Visit>
    void for_each(Visit visit) const {
        constexpr uint32_t kAhead = 6;
        for (uint32_t i = 0; i < count_; ++i) {
            if (i + kAhead < count_) members_[i + kAhead]->prefetch();
            visit(*members_[i]);
        }
    }

    // Returns false if the directory is full.
    [[nodiscard]] bool make_room_for_one() {
        if (count_ < capacity_) return true;
        const uint32_t capacity = std::max(2 * capacity_, 4U);
        auto* members = static_cast<Segment**>(directory_memory::allocate(capacity * sizeof(Segment*)));
        if (members == nullptr) return false;
        std::copy_n(members_, count_, members);
        directory_memory::release(static_cast<void*>(std::exchange(members_, members)));
        capacity_ = capacity;
        return true;
    }
    void append(Segment& segment) { members_[count_++] = &segment; }
    void replace(const Segment& old, Segment& segment) { *place_of(old) = &segment; }
    void erase(const Segment& segment) {
        Segment** place = place_of(segment);
        std::copy(place + 1, members_ + count_--, place);
    }
    void release() { directory_memory::release(static_cast<void*>(members_)); }

private:
    // The newest are the likeliest to go.
    [[nodiscard]] Segment** place_of(const Segment& segment) const {
        Segment** place = members_ + count_ - 1;
        while (*place != &segment) --place;
        return place;
    }

    Segment** members_ = nullptr;
    uint32_t count_ = 0;
    uint32_t capacity_ = 0;
};

}  // namespace pg_gpu
