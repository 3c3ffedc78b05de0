// uuid, enums, and inet and cidr.
#pragma once

#include "kernels/values/bytes.h"
#include "kernels/values/scratch.h"

namespace pg_gpu {

// Sixteen bytes as they lie in memory.
struct Uuid {
    uint64_t first;
    uint64_t second;
};

template <>
struct Codec<Uuid> {
    static constexpr bool kWide = true;
    PORTABLE static Uuid unpack(Value value) {
        return {static_cast<uint64_t>(value.low), static_cast<uint64_t>(value.high)};
    }
    PORTABLE static Value pack(Uuid a) { return {static_cast<int64_t>(a.first), static_cast<int64_t>(a.second), 0}; }
};

PORTABLE int uuid_order(Uuid a, Uuid b) {
    const uint64_t x = a.first != b.first ? a.first : a.second;
    const uint64_t y = a.first != b.first ? b.first : b.second;
    const uint64_t difference = x ^ y;
    const int shift = difference == 0 ? 0 : (bit_length(difference & -difference) - 1) / 8 * 8;
    return three_way<uint8_t>(x >> shift, y >> shift);
}

PORTABLE bool compare_uuids(Uuid a, Uuid b, Immediate relations) { return holds(uuid_order(a, b), relations); }

// The labels of one enum type, by OID. Followed by its entries, of which there is at least one.
struct EnumRanks {
    struct Entry {
        uint32_t label;
        uint32_t rank;
    };

    uint32_t count;
};

// A label that was added after the scan began is undecided.
PORTABLE Maybe<int64_t> enum_rank(int64_t value, Table<EnumRanks> table) {
    const auto label = static_cast<uint32_t>(value);
    const auto* entries = at_offset<EnumRanks::Entry>(table.data, sizeof(EnumRanks));
    const EnumRanks::Entry found =
        entries[last_at_most(table.data->count, [&](uint32_t i) { return entries[i].label <= label; })];
    if (found.label != label) return undecided;
    return found.rank;
}

// The same with their names. Followed by its entries, and then by the names.
struct EnumNames {
    struct Entry {
        uint32_t label;
        uint32_t offset;  // from the table's start
        uint32_t size;
    };

    uint32_t count;

    [[nodiscard]] PORTABLE Entry entry(uint32_t index) const { return at_offset<Entry>(this, sizeof(*this))[index]; }
    [[nodiscard]] PORTABLE Bytes name(uint32_t index) const {
        return {at_offset<uint8_t>(this, entry(index).offset), entry(index).size};
    }
};

PORTABLE Maybe<Bytes> enum_to_text(int64_t value, Table<EnumNames> table, Scratch scratch) {
    const EnumNames& names = *table.data;
    const auto label = static_cast<uint32_t>(value);
    const uint32_t index = last_at_most(names.count, [&](uint32_t i) { return names.entry(i).label <= label; });
    if (names.count == 0 || names.entry(index).label != label) return undecided;
    uint8_t* copy = scratch.allocate(names.name(index).size);
    if (copy == nullptr) return undecided;
    append(copy, names.name(index));
    return Bytes{copy, names.name(index).size};
}

PORTABLE Maybe<int64_t> text_to_enum(Bytes text, Table<EnumNames> table, Effort effort = {}) {
    if (!effort.spend(table.data->count)) return undecided;
    for (uint32_t i = 0; i < table.data->count; ++i) {
        if (same_bytes(text, table.data->name(i))) return static_cast<int32_t>(table.data->entry(i).label);
    }
    return undecided;
}

// Stored as a byte for the family, a byte for the length of the prefix in bits, and the address.
struct Network {
    uint32_t family;
    uint32_t prefix;
    Bytes address;

    PORTABLE static Maybe<Network> of(Bytes stored) {
        if (stored.size < 2) return undecided;
        const Network network{stored.data[0], stored.data[1], stored.slice(2, stored.size)};
        if (network.prefix > 8 * network.address.size) return undecided;
        return network;
    }

    // Of the first `bits` bits, which both must have.
    [[nodiscard]] PORTABLE int prefix_order(const Network& other, uint32_t bits) const {
        const int order = bytes_order(address.slice(0, bits / 8), other.address.slice(0, bits / 8));
        if (order != 0 || bits % 8 == 0) return order;
        return three_way(address.data[bits / 8] >> (8 - bits % 8), other.address.data[bits / 8] >> (8 - bits % 8));
    }
};

PORTABLE Maybe<bool> compare_networks(Bytes left, Bytes right, Immediate relations) {
    const Maybe<Network> a = Network::of(left);
    const Maybe<Network> b = Network::of(right);
    if (!a.is_present() || !b.is_present()) return undecided;
    int order = three_way(a.value.family, b.value.family);
    if (order == 0) order = a.value.prefix_order(b.value, lesser(a.value.prefix, b.value.prefix));
    if (order == 0) order = three_way(a.value.prefix, b.value.prefix);
    return holds(order != 0 ? order : bytes_order(a.value.address, b.value.address), relations);
}

// Whether one network holds the other, and the left one's prefix length has one of the relations to the right one's.
template <int kRelations>
PORTABLE Maybe<bool> networks_nest(Bytes left, Bytes right) {
    const Maybe<Network> a = Network::of(left);
    const Maybe<Network> b = Network::of(right);
    if (!a.is_present() || !b.is_present()) return undecided;
    return a.value.family == b.value.family && holds(three_way(a.value.prefix, b.value.prefix), {kRelations}) &&
           a.value.prefix_order(b.value, lesser(a.value.prefix, b.value.prefix)) == 0;
}

}  // namespace pg_gpu
