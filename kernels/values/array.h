// Arrays. Every offset in one is checked, and one that does not add up is undecided.
//
// After the varlena header come the number of dimensions, the offset of the data if there is a null bitmap, the
// element type, each dimension's length, each dimension's lower bound, the bitmap, and the aligned elements.
#pragma once

#include "kernels/values/effort.h"
#include "kernels/values/identifiers.h"
#include "kernels/values/stored.h"

namespace pg_gpu {

// A primitive's immediate: the elements' type, and how to compare one with a value.
struct ElementType {
    int16_t length;
    uint8_t alignment;
    Storage storage;
    bool is_padded;     // char(n)
    uint8_t relations;  // for ANY and ALL
    bool needs_all;
    uint8_t unused;

    // Of two values that are present, or undecided.
    [[nodiscard]] PORTABLE Maybe<int> order(Value a, Value b) const {
        if (a.is_undecided() || b.is_undecided()) return undecided;
        switch (storage) {
        case Storage::kInteger: return three_way(a.low, b.low);
        case Storage::kFloat4:
        case Storage::kFloat8: return three_way(float_rank(unpack<double>(a)), float_rank(unpack<double>(b)));
        case Storage::kDecimal: return decimal_order(unpack<Decimal>(a), unpack<Decimal>(b));
        case Storage::kPair: return uuid_order(unpack<Uuid>(a), unpack<Uuid>(b));
        default: break;
        }
        const auto text = [&](Value value) {
            return is_padded ? strip_padding(unpack<Bytes>(value)) : unpack<Bytes>(value);
        };
        return bytes_order(text(a), text(b));
    }
};

class ArrayReader {
public:
    PORTABLE explicit ArrayReader(Bytes array) : array_(array) {
        constexpr uint32_t kMaxDimensions = 6;
        if (array.size < kFixedBytes) return;
        dimensions_ = word(0);
        if (dimensions_ > kMaxDimensions || array.size < bitmap()) return;
        uint64_t count = dimensions_ == 0 ? 0 : 1;
        for (uint32_t i = 0; i < dimensions_; ++i) count = lesser<uint64_t>(count * length(i), UINT32_MAX);
        const uint32_t start = word(1);
        has_nulls_ = start != 0;
        position_ = has_nulls_ ? start : align_up(bitmap() + kHeaderBytes, 8U);
        count_ = static_cast<uint32_t>(count);
        is_sound_ = has_nulls_ ? bitmap() + divide_up<uint64_t>(count, 8) <= array.size : count <= array.size;
    }

    [[nodiscard]] PORTABLE bool is_sound() const { return is_sound_; }
    [[nodiscard]] PORTABLE uint32_t count() const { return count_; }
    [[nodiscard]] PORTABLE uint32_t dimensions() const { return dimensions_; }
    [[nodiscard]] PORTABLE uint32_t length(uint32_t dimension) const { return word(3 + dimension); }
    [[nodiscard]] PORTABLE int32_t lower_bound(uint32_t dimension) const {
        return static_cast<int32_t>(word(3 + dimensions_ + dimension));
    }

    // As a register holds it. Call it at most `count` times.
    OUTLINED Value next(ElementType type) {
        const uint32_t index = index_++;
        if (has_nulls_ && ((array_.data[bitmap() + index / 8] >> (index % 8)) & 1) == 0) return absent(null);
        const uint64_t start = align_up<uint64_t>(position_, type.alignment) - kHeaderBytes;
        const uint32_t least = type.length < 0 ? kHeaderBytes : type.length;
        if (position_ < kHeaderBytes || start + least > array_.size) return absent(undecided);
        const uint32_t header = type.length < 0 ? read_unaligned<uint32_t>(array_.data + start) : least << 2;
        const uint32_t size = header >> 2;
        if ((header & 3) != 0 || size < least || start + size > array_.size) return absent(undecided);
        position_ = static_cast<uint32_t>(start + kHeaderBytes + size);
        if (type.length > 0) {
            const Value value = read_fixed(array_.data + start, type.length, type.storage);
            if (type.storage == Storage::kFloat4) return pack(float4_from_key(value.low));
            return type.storage == Storage::kFloat8 ? pack(float8_from_key(value.low)) : value;
        }
        const Bytes contents{array_.data + start + kHeaderBytes, size - kHeaderBytes};
        return type.storage == Storage::kDecimal ? pack(read_numeric(contents)) : pack(contents);
    }

private:
    static constexpr uint32_t kHeaderBytes = 4;  // positions count the varlena header, which is not among the bytes
    static constexpr uint32_t kFixedBytes = 12;

    [[nodiscard]] PORTABLE uint32_t word(uint32_t index) const {
        return static_cast<uint32_t>(word_at(array_, 4 * index));
    }
    [[nodiscard]] PORTABLE uint32_t bitmap() const { return kFixedBytes + 8 * dimensions_; }

    Bytes array_;
    uint32_t dimensions_ = 0;
    uint32_t count_ = 0;
    uint32_t index_ = 0;
    uint32_t position_ = 0;
    bool has_nulls_ = false;
    bool is_sound_ = false;
};

PORTABLE Maybe<int64_t> cardinality(Bytes array) {
    const ArrayReader reader(array);
    if (!reader.is_sound()) return undecided;
    return reader.count();
}

PORTABLE Maybe<int64_t> array_length(Bytes array, int64_t dimension) {
    const ArrayReader reader(array);
    if (!reader.is_sound()) return undecided;
    if (dimension < 1 || dimension > reader.dimensions()) return null;
    return reader.length(static_cast<uint32_t>(dimension - 1));
}

// By its place among all the elements, from 0.
PORTABLE Value array_item(Bytes array, int64_t index, Immediate type) {
    ArrayReader reader(array);
    if (!reader.is_sound()) return absent(undecided);
    if (index < 0 || index >= reader.count()) return absent(null);
    Value value{};
    for (int64_t i = 0; i <= index && !value.is_undecided(); ++i) value = reader.next(bits_as<ElementType>(type.value));
    return value;
}

PORTABLE Value array_element(Bytes array, int64_t subscript, Immediate type) {
    const ArrayReader reader(array);
    return array_item(array, reader.is_sound() && reader.dimensions() == 1 ? subscript - reader.lower_bound(0) : -1,
                      type);
}

// subject op ANY (array), or ALL.
OUTLINED Maybe<bool> test_elements(Value subject, Value array, Immediate immediate) {
    const auto type = bits_as<ElementType>(immediate.value);
    if (subject.is_undecided() || array.is_undecided()) return undecided;
    if (array.is_null()) return null;
    ArrayReader reader(unpack<Bytes>(array));
    if (!reader.is_sound()) return undecided;
    if (type.is_padded && subject.is_present()) subject = pack(strip_padding(unpack<Bytes>(subject)));  // only once
    bool saw_null = false;
    for (uint32_t i = 0; i < reader.count(); ++i) {
        const Value element = reader.next(type);
        if (subject.is_null() || element.is_null()) {
            saw_null = true;
            continue;
        }
        const Maybe<int> order = type.order(subject, element);
        if (!order.is_present()) return undecided;
        if (holds(order.value, {type.relations}) != type.needs_all) return !type.needs_all;
    }
    if (saw_null) return null;
    return type.needs_all;
}

// Whether `array` has all, or any, of the elements of `wanted`. A NULL is never found.
template <bool kAll>
PORTABLE Maybe<bool> array_has(Bytes array, Bytes wanted, Immediate immediate, Effort effort = {}) {
    auto type = bits_as<ElementType>(immediate.value);
    type.relations = kEqual;
    type.needs_all = false;
    ArrayReader reader(wanted);
    if (!reader.is_sound()) return undecided;
    const uint64_t string_steps = type.is_padded ? array.size : type.length < 0 ? array.size / 8 : 0;
    const uint64_t steps = 1 + string_steps + ArrayReader(array).count();
    for (uint32_t i = 0; i < reader.count(); ++i) {
        if (!effort.spend(steps)) return undecided;
        const Maybe<bool> found = test_elements(reader.next(type), pack(array), {bits_as<int64_t>(type)});
        if (found.state == undecided) return undecided;
        if ((found.is_present() && found.value) != kAll) return !kAll;
    }
    return kAll;
}

PORTABLE Maybe<bool> array_within(Bytes array, Bytes outer, Immediate type, Effort effort) {
    return array_has<true>(outer, array, type, effort);
}

}  // namespace pg_gpu
