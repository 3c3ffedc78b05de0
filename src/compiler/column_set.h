// The table columns that a scan gives the device, numbered as its program refers to them.
#pragma once

#include "src/compiler/datums.h"

extern "C" {
#include "access/attnum.h"
}

namespace pg_gpu {

class ColumnSet {
public:
    struct Member {
        AttrNumber attribute;
        TypeLayout layout;
    };

    // For the cache, which may hold more columns than one scan can read.
    static ColumnSet of_any_size() {
        ColumnSet set;
        set.most_ = SIZE_MAX;
        return set;
    }

    // Returns the column's number, or nothing if the set is full.
    std::optional<uint32_t> add(AttrNumber attribute, Oid type, int32 typmod) {
        if (const std::optional<uint32_t> found = find(attribute)) return found;
        if (members_.size() == most_) return std::nullopt;
        members_.push_back({attribute, TypeLayout::of(type, typmod)});
        return size() - 1;
    }

    [[nodiscard]] std::optional<uint32_t> find(AttrNumber attribute) const {
        for (uint32_t i = 0; i < size(); ++i) {
            if (members_[i].attribute == attribute) return i;
        }
        return std::nullopt;
    }

    template <class Map>
    void renumber(Map new_attribute) {
        for (Member& member : members_) member.attribute = new_attribute(member.attribute);
    }

    void truncate(uint32_t count) { members_.resize(count); }
    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(members_.size()); }
    [[nodiscard]] const Member& operator[](uint32_t index) const { return members_[index]; }
    [[nodiscard]] auto begin() const { return members_.begin(); }
    [[nodiscard]] auto end() const { return members_.end(); }

private:
    Vector<Member> members_;
    size_t most_ = kMaxColumns;
};

}  // namespace pg_gpu
