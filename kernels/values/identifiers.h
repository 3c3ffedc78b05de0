// uuid, enums, and inet and cidr.
#pragma once

#include "kernels/values/bytes.h"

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
