// The one shape of a value, in a column and in a register, and the typed views that primitives take of it.
//
// A primitive never raises and never guesses: where PostgreSQL would raise, or the device cannot be sure of
// PostgreSQL's answer, it returns `undecided`, and the backend evaluates that row.
#pragma once

#include "kernels/base/platform.h"

namespace pg_gpu {

// A tag is a state and six bits of detail that the type defines. Undecided outranks null.
constexpr uint8_t kUndecidedTag = 0x80;
constexpr uint8_t kNullTag = 0x40;
constexpr uint8_t kStateMask = kUndecidedTag | kNullTag;
constexpr uint8_t kDetailMask = 0x3F;

struct Value {
    int64_t low;
    int64_t high;
    uint8_t tag;

    [[nodiscard]] PORTABLE bool is_undecided() const { return (tag & kUndecidedTag) != 0; }
    [[nodiscard]] PORTABLE bool is_null() const { return (tag & kStateMask) == kNullTag; }
    [[nodiscard]] PORTABLE bool is_present() const { return (tag & kStateMask) == 0; }
    [[nodiscard]] PORTABLE bool is_true() const { return is_present() && low != 0; }
    [[nodiscard]] PORTABLE bool is_false() const { return is_present() && low == 0; }
};

// A primitive's result when it has no value.
enum Absence : uint8_t { null = kNullTag, undecided = kUndecidedTag };

PORTABLE Value absent(Absence why) { return {0, 0, why}; }
PORTABLE Value boolean(bool truth) { return {static_cast<int64_t>(truth), 0, 0}; }

template <class T>
struct Maybe {
    T value{};
    uint8_t state = 0;

    PORTABLE Maybe(T present) : value(present) {}  // NOLINT(google-explicit-constructor)
    PORTABLE Maybe(Absence why) : state(why) {}    // NOLINT(google-explicit-constructor)
    [[nodiscard]] PORTABLE bool is_present() const { return state == 0; }
};

// A string or any other run of bytes. Readers may load the aligned 8-byte words that hold its ends.
struct Bytes {
    const uint8_t* data;
    uint32_t size;

    [[nodiscard]] PORTABLE Bytes slice(uint32_t begin, uint32_t end) const { return {data + begin, end - begin}; }
};

// Operands that come from the instruction instead of a register. They follow the others in a signature.
struct Immediate {
    int64_t value;
};

template <class T>
struct Table {
    const T* data;
};

// How a type lies in a Value. `kWide` says whether it uses `high`.
template <class T>
struct Codec;

template <>
struct Codec<Value> {
    static constexpr bool kWide = true;
    PORTABLE static Value unpack(Value value) { return value; }
    PORTABLE static Value pack(Value value) { return value; }
};

template <>
struct Codec<int64_t> {
    static constexpr bool kWide = false;
    PORTABLE static int64_t unpack(Value value) { return value.low; }
    PORTABLE static Value pack(int64_t value) { return {value, 0, 0}; }
};

template <>
struct Codec<bool> {
    static constexpr bool kWide = false;
    PORTABLE static bool unpack(Value value) { return value.low != 0; }
    PORTABLE static Value pack(bool value) { return boolean(value); }
};

// A float4 is held as the double of the same value. `high` is zero, which makes it an exact Bounded too.
template <>
struct Codec<double> {
    static constexpr bool kWide = true;
    PORTABLE static double unpack(Value value) { return bits_as<double>(value.low); }
    PORTABLE static Value pack(double value) { return {bits_as<int64_t>(value), 0, 0}; }
};

template <>
struct Codec<Bytes> {
    static constexpr bool kWide = true;
    PORTABLE static Bytes unpack(Value value) {
        return {reinterpret_cast<const uint8_t*>(value.low), static_cast<uint32_t>(value.high)};
    }
    PORTABLE static Value pack(Bytes value) { return {address_of(value.data), value.size, 0}; }
};

template <class T>
struct Codec<Maybe<T>> {
    static constexpr bool kWide = Codec<T>::kWide;
    PORTABLE static Value pack(Maybe<T> result) {
        Value value = Codec<T>::pack(result.value);
        value.tag |= result.state;
        return value;
    }
};

template <class T>
PORTABLE Value pack(T value) {
    return Codec<T>::pack(value);
}

template <class T>
PORTABLE T unpack(Value value) {
    return Codec<T>::unpack(value);
}

// Which outcomes of a three-way comparison make it true.
enum Relations : uint8_t { kLess = 1, kEqual = 2, kGreater = 4 };

PORTABLE bool holds(int order, Immediate relations) { return ((relations.value >> (order + 1)) & 1) != 0; }

}  // namespace pg_gpu
