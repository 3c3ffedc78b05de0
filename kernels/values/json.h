// jsonb, read where it lies. Every offset in it is checked, and a document that does not add up is undecided.
//
// A container is a header with its count, an entry for each child (an object's keys, then its values), and the
// children. An entry has the child's type, and its length or, now and then, its end.
#pragma once

#include "kernels/values/effort.h"
#include "kernels/values/numeric_format.h"
#include "kernels/values/text_casts.h"

namespace pg_gpu {

// A whole stored document, or a value inside one.
struct Json {
    // From kString on in the order of the entries' types. In these bits a stored varlena's tag is 0 or 1.
    static constexpr uint8_t kKindBits = 0xF;
    enum Kind : uint8_t { kDocument = 1, kString, kNumber, kFalse, kTrue, kNull, kContainer };

    Bytes bytes;
    Kind kind;
};

template <>
struct Codec<Json> {
    static constexpr bool kWide = true;
    PORTABLE static Json unpack(Value value) {
        return {Codec<Bytes>::unpack(value),
                static_cast<Json::Kind>(greater<uint8_t>(value.tag & Json::kKindBits, Json::kDocument))};
    }
    PORTABLE static Value pack(Json json) { return {address_of(json.bytes.data), json.bytes.size, json.kind}; }
};

class JsonContainer {
public:
    PORTABLE explicit JsonContainer(Bytes bytes) : bytes_(bytes), header_(bytes.size < 4 ? kLength : word(0)) {}

    [[nodiscard]] PORTABLE Bytes bytes() const { return bytes_; }
    [[nodiscard]] PORTABLE bool is_sound() const { return data_start() <= bytes_.size; }
    [[nodiscard]] PORTABLE bool is_object() const { return (header_ & 0x20000000) != 0; }
    [[nodiscard]] PORTABLE bool wraps_scalar() const { return (header_ & 0x10000000) != 0; }
    [[nodiscard]] PORTABLE uint32_t count() const { return header_ & kLength; }

    // Steps through the children from the first, or an object's keys and then its values.
    PORTABLE Maybe<Json> next() {
        const uint32_t entry = word(1 + index_++);
        const auto kind = static_cast<Json::Kind>(Json::kString + ((entry >> 28) & 7));
        const uint64_t begin = kind == Json::kNumber || kind == Json::kContainer ? align_up<uint64_t>(end_, 4) : end_;
        end_ = (entry >> 31 != 0 ? 0 : end_) + (entry & kLength);
        if (kind > Json::kContainer || begin > end_ || data_start() + end_ > bytes_.size) return undecided;
        return Json{
            bytes_.slice(static_cast<uint32_t>(data_start() + begin), static_cast<uint32_t>(data_start() + end_)),
            kind};
    }

    PORTABLE void skip(uint32_t children) {
        for (; children > 0; --children) {
            const uint32_t entry = word(1 + index_++);
            end_ = (entry >> 31 != 0 ? 0 : end_) + (entry & kLength);
        }
    }

private:
    static constexpr uint32_t kLength = 0x0FFFFFFF;

    [[nodiscard]] PORTABLE uint32_t word(uint32_t index) const { return half_word_at(bytes_.data + size_t{4} * index); }
    [[nodiscard]] PORTABLE uint64_t data_start() const { return 4 + uint64_t{count()} * (is_object() ? 8 : 4); }

    Bytes bytes_;
    uint32_t header_;
    uint32_t index_ = 0;
    uint64_t end_ = 0;
};

// A scalar, or a sound container. A document that is a scalar is stored as an array of one.
PORTABLE Maybe<Json> open_json(Json json) {
    if (json.kind != Json::kDocument && json.kind != Json::kContainer) return json;
    JsonContainer container(json.bytes);
    if (!container.is_sound()) return undecided;
    if (!container.wraps_scalar()) return Json{json.bytes, Json::kContainer};
    const Maybe<Json> scalar = container.count() == 1 ? container.next() : undecided;
    return scalar.value.kind == Json::kContainer ? undecided : scalar;
}

// The container of an opened value. One of an abandoned chunk may have changed since, so it is checked again.
struct OpenJson {
    PORTABLE explicit OpenJson(Json json)
        : opened(open_json(json)), container(is_container() ? opened.value.bytes : Bytes{}) {
        if (is_container() && !container.is_sound()) opened = undecided;
    }
    [[nodiscard]] PORTABLE bool is_container() const {
        return opened.is_present() && opened.value.kind == Json::kContainer;
    }
    [[nodiscard]] PORTABLE bool is_object() const { return is_container() && container.is_object(); }
    [[nodiscard]] PORTABLE bool is_array() const { return is_container() && !container.is_object(); }

    Maybe<Json> opened;
    JsonContainer container;
};

// The object must be sound.
PORTABLE Maybe<Json> field_of_object(JsonContainer object, Bytes key) {
    for (uint32_t i = 0; i < object.count(); ++i) {
        const Maybe<Json> name = object.next();
        if (!name.is_present()) return undecided;
        if (name.value.bytes.size > key.size) break;  // keys are sorted by length
        if (!same_bytes(name.value.bytes, key)) continue;
        object.skip(object.count() - 1);
        return object.next();
    }
    return null;
}

PORTABLE Maybe<Json> json_field(Json json, Bytes key) {
    const OpenJson open(json);
    if (!open.is_object()) return open.opened.is_present() ? null : undecided;
    return field_of_object(open.container, key);
}

// A negative index counts from the end. To this operator a scalar is an array of one.
OUTLINED Maybe<Json> json_element(Json json, int64_t index) {
    OpenJson open(json);
    if (!open.is_container()) return !open.opened.is_present() || index == 0 || index == -1 ? open.opened : null;
    if (index < 0) index += open.container.count();
    if (open.is_object() || index < 0 || index >= open.container.count()) return null;
    open.container.skip(static_cast<uint32_t>(index));
    return open.container.next();
}

PORTABLE Maybe<int64_t> json_length(Json json) {
    const OpenJson open(json);
    if (!open.is_array()) return undecided;
    return open.container.count();
}

// A container is a document as it lies. A scalar gets the header and the entry of an array of one.
OUTLINED Maybe<Bytes> json_as_document(Json json, Scratch scratch) {
    if (json.kind == Json::kDocument || json.kind == Json::kContainer) return json.bytes;
    uint8_t* document = scratch.allocate(8 + json.bytes.size);
    if (document == nullptr) return undecided;
    const uint64_t entry = 0x80000000U | static_cast<uint32_t>(json.kind - Json::kString) << 28 | json.bytes.size;
    for (uint32_t i = 0; i < 8; ++i) document[i] = static_cast<uint8_t>((entry << 32 | 0x50000001U) >> (8 * i));
    append(document + 8, json.bytes);
    return Bytes{document, 8 + json.bytes.size};
}

// One step of a path: a key, which `index` has as a number, or is NULL if it is none.
PORTABLE Maybe<Json> json_step(Json json, Bytes key, Value index) {
    if (!OpenJson(json).is_array()) return json_field(json, key);
    return index.is_present() ? json_element(json, index.low) : null;
}

OUTLINED Maybe<Decimal> json_to_decimal(Json json) {
    const Maybe<Json> scalar = open_json(json);
    const Bytes stored = scalar.value.bytes;
    if (!scalar.is_present() || scalar.value.kind != Json::kNumber || stored.size < 3) return undecided;
    const uint32_t header = (stored.data[0] & 1) != 0 ? 1 : 4;
    return header < stored.size ? read_numeric(stored.slice(header, stored.size)) : undecided;
}

PORTABLE Maybe<bool> json_to_bool(Json json) {
    const Maybe<Json> scalar = open_json(json);
    if (!scalar.is_present() || (scalar.value.kind != Json::kTrue && scalar.value.kind != Json::kFalse))
        return undecided;
    return scalar.value.kind == Json::kTrue;
}

// Its text, except that every number reads "0". That serves a test of equality with text that is no number.
// The text of an object or array is left to the host.
PORTABLE Maybe<Bytes> json_to_word(Json json) {
    static constexpr uint8_t kAnyNumber[8] = "0";
    const Maybe<Json> opened = open_json(json);
    if (!opened.is_present() || opened.value.kind == Json::kContainer) return undecided;
    if (opened.value.kind == Json::kString) return opened.value.bytes;
    if (opened.value.kind == Json::kNull) return null;
    return opened.value.kind == Json::kNumber ? Bytes{kAnyNumber, 1} : bool_to_text(opened.value.kind == Json::kTrue);
}

PORTABLE Maybe<Bytes> json_to_text(Json json, Scratch scratch) {
    const Maybe<Json> opened = open_json(json);
    if (!opened.is_present()) return undecided;
    if (opened.value.kind != Json::kNumber) return json_to_word(opened.value);
    const Maybe<Decimal> number = json_to_decimal(opened.value);
    return number.is_present() ? decimal_to_text(number.value, scratch) : undecided;
}

// What parse_decimal would read in its text, without spelling a number out first.
template <bool kAllowsPoint>
PORTABLE Maybe<Decimal> parse_json_text(Json json) {
    const Maybe<Json> opened = open_json(json);
    if (!opened.is_present()) return undecided;
    if (opened.value.kind == Json::kNull) return null;
    if (opened.value.kind == Json::kString) return parse_decimal(opened.value.bytes, kAllowsPoint);
    const Maybe<Decimal> number = json_to_decimal(opened.value);
    return kAllowsPoint || number.value.scale == 0 ? number : undecided;
}

// Whether ->> would give NULL, which is known even where its text is not.
PORTABLE Maybe<bool> json_text_is_null(Value value) {
    if (!value.is_present()) return value.is_null() ? Maybe<bool>(true) : undecided;
    const Maybe<Json> opened = open_json(unpack<Json>(value));
    if (!opened.is_present()) return undecided;
    return opened.value.kind == Json::kNull;
}

PORTABLE Maybe<Bytes> json_type_name(Json json) {
    static constexpr uint8_t kNames[][8] = {"string", "number", "boolean", "boolean", "null", "array", "object"};
    const OpenJson open(json);
    if (!open.opened.is_present()) return undecided;
    const uint8_t* name = kNames[open.opened.value.kind - Json::kString + (open.is_object() ? 1 : 0)];
    uint32_t size = 0;
    while (name[size] != 0) ++size;
    return Bytes{name, size};
}

// Of two opened values, of which one at least is a scalar.
PORTABLE Maybe<bool> same_scalar(Json a, Json b) {
    if (a.kind != b.kind || (a.kind != Json::kString && a.kind != Json::kNumber)) return a.kind == b.kind;
    if (a.kind == Json::kString) return same_bytes(a.bytes, b.bytes);
    const Maybe<Decimal> x = json_to_decimal(a);
    const Maybe<Decimal> y = json_to_decimal(b);
    if (!x.is_present() || !y.is_present()) return undecided;
    return decimal_order(x.value, y.value) == 0;
}

constexpr int kMaxJsonDepth = 6;  // of a value that is searched for or compared

// Whether `outer` contains `inner`, or if `exactly` equals it, as values inside documents.
template <int kDepth>
OUTLINED Maybe<bool> json_covers(Json outer, Json inner, bool exactly, Effort& effort) {
    // Opening two values takes several steps. Comparing them as strings, or skipping an object's keys, takes the rest.
    if (!effort.spend(4 + inner.bytes.size / 8)) return undecided;
    OpenJson whole(outer);
    OpenJson part(inner);
    if (!whole.opened.is_present() || !part.opened.is_present()) return undecided;
    if (!whole.is_container() || !part.is_container()) return same_scalar(whole.opened.value, part.opened.value);
    if (whole.is_object() != part.is_object() || (exactly && whole.container.count() != part.container.count()))
        return false;
    if constexpr (kDepth == kMaxJsonDepth) {
        return undecided;
    } else {
        JsonContainer values = part.container;
        if (part.is_object()) values.skip(values.count());
        for (uint32_t i = 0; i < part.container.count(); ++i) {
            const Maybe<Json> wanted = values.next();
            const Maybe<Json> key = part.is_object() ? part.container.next() : wanted;
            if (!wanted.is_present() || !key.is_present()) return undecided;
            // An object has one candidate, and so has an array that must be equal. Otherwise any element will do.
            const bool searches = !part.is_object() && !exactly;
            JsonContainer elements = whole.container;
            if (!searches && !effort.spend(part.is_object() ? outer.bytes.size / 8 : i)) return undecided;
            if (exactly && !part.is_object()) elements.skip(i);
            Maybe<bool> found = false;
            for (uint32_t left = searches ? elements.count() : 1; left > 0 && found.is_present() && !found.value;
                 --left) {
                const Maybe<Json> candidate = part.is_object() ? json_field(outer, key.value.bytes) : elements.next();
                if (candidate.state == undecided) return undecided;
                if (candidate.is_present())
                    found = json_covers<kDepth + 1>(candidate.value, wanted.value, exactly, effort);
            }
            if (!found.is_present() || !found.value) return found;
        }
        return true;
    }
}

// As whole documents: then an array also contains each of its scalars.
PORTABLE Maybe<bool> json_contains(Json outer, Json inner, Effort effort = {}) {
    OpenJson whole(outer);
    if (!whole.is_array() || OpenJson(inner).is_container()) return json_covers<0>(outer, inner, false, effort);
    for (uint32_t i = 0; i < whole.container.count(); ++i) {
        const Maybe<Json> element = whole.container.next();
        const Maybe<bool> found =
            element.is_present() ? json_covers<0>(element.value, inner, false, effort) : undecided;
        if (!found.is_present() || found.value) return found;
    }
    return false;
}

PORTABLE Maybe<bool> json_within(Json inner, Json outer, Effort effort = {}) {
    return json_contains(outer, inner, effort);
}

// A key of an object, a string in an array, or the string itself.
PORTABLE Maybe<bool> json_has(Json json, Bytes key) {
    if (!OpenJson(json).is_object()) return json_contains(json, {key, Json::kString});
    const Maybe<Json> value = json_field(json, key);
    if (value.state == undecided) return undecided;
    return value.is_present();
}

// Only for = and <>.
PORTABLE Maybe<bool> compare_json(Json a, Json b, Immediate relations, Effort effort = {}) {
    const Maybe<bool> same = json_covers<0>(a, b, true, effort);
    return same.is_present() ? same.value == (relations.value == kEqual) : same;
}

}  // namespace pg_gpu
