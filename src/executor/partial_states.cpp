#include "src/executor/partial_states.h"

#include "kernels/values/numeric_format.h"

extern "C" {
#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "utils/array.h"
#include "utils/numeric.h"
#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif
}

namespace pg_gpu {
namespace {

constexpr NullableDatum kNoValue{0, true};

template <size_t kCount>
Datum array_of(Oid type, std::array<Datum, kCount> elements) {
    const ArrayType* array = construct_array(elements.data(), kCount, type, sizeof(Datum), true, TYPALIGN_DOUBLE);
    return PointerGetDatum(array);
}

// What the deserialising functions of sum and avg read: a count, then the sum's number of digits, weight, sign, scale
// and digits. numeric's own state goes on with the largest scale and its count, and the counts of NaN and the
// infinities.
Datum serialized_sum(Datum sum, int64_t count, bool is_numeric) {
    constexpr int kMostFixedBytes = VARHDRSZ + 60;
    const Bytes stored = varlena_contents(sum);
    const NumericHeader header(stored);
    const bool is_finite = !header.is_special();
    const uint32_t digits = is_finite ? (stored.size - header.size()) / 2 : 0;

    // There is a state for each group, and a StringInfo's own first buffer is many times too large.
    const auto room = static_cast<int>(kMostFixedBytes + 2 * digits + 1);
    StringInfoData state{static_cast<char*>(palloc(room)), VARHDRSZ, room, 0};
    pq_writeint64(&state, is_finite ? count : 0);
    pq_writeint32(&state, digits);
    pq_writeint32(&state, is_finite ? header.weight(stored) : 0);
    pq_writeint32(&state, is_finite && header.is_negative() ? 0x4000 : 0);
    pq_writeint32(&state, is_finite ? header.scale() : 0);
    for (size_t i = 0; i < digits; ++i)
        pq_writeint16(&state, read_unaligned<uint16_t>(stored.data + header.size() + 2 * i));
    if (is_numeric) {
        pq_writeint32(&state, is_finite ? header.scale() : 0);
        pq_writeint64(&state, is_finite ? count : 0);
        for (const int special : {0xC000, 0xD000, 0xF000})
            pq_writeint64(&state, (header.word & 0xF000) == special ? count : 0);
    }
    SET_VARSIZE(state.data, state.len);
    return PointerGetDatum(state.data);
}

}  // namespace

NullableDatum DeviceGroup::value(uint32_t index, const AggregateInput& input, bool as_bigint) const {
    static constexpr TypeLayout kNumeric{NUMERICOID, Storage::kDecimal, -1, Attribute::kNone};
    const uint8_t tag = this->tag(index);
    const GroupInput entry = grouping_.inputs[index];
    const uint64_t* cells = accumulators_ + entry.accumulator;
    if (tag == kNullTag || entry.kind == GroupInput::kPresence) return {0, tag == kNullTag};
    if (index < grouping_.key_count) {
        const int64_t* key = at_offset<int64_t>(record_, grouping_.keys_offset()) + size_t{2} * index;
        const int64_t low = entry.is_long_string(key[1])          ? address_of(record_) + key[0]
                            : entry.kind == GroupInput::kBytesKey ? address_of(key)
                                                                  : key[0];
        return {datum_of_operand({low, key[1], tag}, input.layout), false};
    }
    if (entry.is_extreme()) {
        const auto order = static_cast<int64_t>(*cells ^ entry.extreme_bias());
        return {datum_of_operand(
                    {entry.kind >= GroupInput::kLeastFloat ? FloatKey<int64_t>::to_bits(order) : order, 0, tag},
                    input.layout),
                false};
    }
    if (entry.kind == GroupInput::kFloatSum)
        return {Float8GetDatum(tag == kNegativeZeroDetail ? -0.0 : bits_as<double>(*cells)), false};
    int128_t units = 0;
    for (uint32_t limb = entry.accumulator_count(); limb-- > 0;)
        units = units * (int128_t{1} << 32) + static_cast<int64_t>(cells[limb]);
    if (as_bigint) return {Int64GetDatum(static_cast<int64_t>(units)), false};
    return {datum_of(pack(tag > kMaxScale ? Decimal::special(tag) : Decimal::of(units, tag)), kNumeric), false};
}

Subtotal subtotal_of(const PartialColumn& column, const AggregateLayout& layout, const DeviceGroup& group) {
    if (column.form == PartialColumn::kRowCount) return {kNoValue, group.rows()};
    const AggregateInput& input = layout.inputs[column.input];
    const bool as_bigint = column.form == PartialColumn::kIntegerSum || column.form == PartialColumn::kIntegerAverage;
    return {group.value(column.input, input, as_bigint), group.rows()};
}

Subtotal subtotal_of(const PartialColumn& column, const AggregateLayout& layout,
                     std::span<const NullableDatum> inputs) {
    if (column.form == PartialColumn::kRowCount) return {kNoValue, 1};
    const AggregateInput& input = layout.inputs[column.input];
    NullableDatum sum = inputs[column.input];
    if (!sum.isnull && input.kind == GroupInput::kIntegerSum) {
        const int64_t integer = operand_value(sum.value, input.layout).low;
        sum.value = column.form == PartialColumn::kBigintState ? NumericGetDatum(int64_to_numeric(integer))
                                                               : Int64GetDatum(integer);
    } else if (!sum.isnull && input.kind == GroupInput::kFloatSum) {
        sum.value = Float8GetDatum(unpack<double>(operand_value(sum.value, input.layout)));
    }
    return {sum, 1};
}

NullableDatum partial_state(const PartialColumn& column, const AggregateLayout& layout, const Subtotal& subtotal) {
    const PartialColumn::Form form = column.form;
    const NullableDatum sum = subtotal.value;
    const int64_t count = sum.isnull ? 0 : subtotal.rows;
    const Datum total = sum.isnull ? 0 : sum.value;  // all zeros is also the float 0
    switch (form) {
    case PartialColumn::kRowCount: return {Int64GetDatum(subtotal.rows), false};
    case PartialColumn::kCount: return {Int64GetDatum(count), false};
    case PartialColumn::kIntegerAverage: return {array_of(INT8OID, std::array{Int64GetDatum(count), total}), false};
    case PartialColumn::kFloatAverage:  // whose sum starts at +0, and so is never -0
        return {array_of(FLOAT8OID, std::array{Float8GetDatum(static_cast<double>(count)),
                                               Float8GetDatum(0.0 + DatumGetFloat8(total)),
                                               Float8GetDatum(is_finite(DatumGetFloat8(total)) ? 0 : not_a_number())}),
                false};
    case PartialColumn::kFloatSum:
        return {layout.inputs[column.input].layout.storage == Storage::kFloat4
                    ? Float4GetDatum(static_cast<float>(DatumGetFloat8(total)))
                    : total,
                sum.isnull};
    case PartialColumn::kBigintState:
    case PartialColumn::kNumericState:
        return sum.isnull ? kNoValue
                          : NullableDatum{serialized_sum(total, count, form == PartialColumn::kNumericState), false};
    default: return sum;
    }
}

}  // namespace pg_gpu
