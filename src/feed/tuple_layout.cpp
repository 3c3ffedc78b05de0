#include "src/feed/tuple_layout.h"

#include "src/queue/request.h"

extern "C" {
#include "access/htup_details.h"
}

namespace pg_gpu {
namespace {

// A default takes no room in a page, so a chunk's strings could otherwise add up to more than 32 bits can count.
constexpr int64_t kLongestDefault = 512;

Constant default_constant(Datum datum, const TypeLayout& layout) {
    const Value value = stored_value(datum, layout);
    const bool is_bytes = holds_bytes(layout.storage);
    if (is_bytes && unpack<Bytes>(value).size > kLongestDefault) return {absent(undecided), false};
    return {value, is_bytes};
}

}  // namespace

TupleLayout::TupleLayout(TupleDesc table, const ColumnSet& wanted) {
    for (const ColumnSet::Member& column : wanted) {
        columns.push_back({column.layout.storage, static_cast<ColumnPosition>(columns.size()), 0});
        attribute_count = std::max<uint32_t>(attribute_count, column.attribute);
        row_bytes += deformed_bytes(column.layout.storage);
    }
    block.resize(attribute_count * sizeof(Attribute));
    for (int index = 0; index < static_cast<int>(attribute_count); ++index) {
        const FormData_pg_attribute* form = TupleDescAttr(table, index);
        Attribute attribute{form->attlen,      alignment_in_bytes(form->attalign),
                            Storage::kInteger, Attribute::kNone,
                            Attribute::kNone,  {absent(null), false}};
        if (const std::optional<uint32_t> column = wanted.find(form->attnum)) {
            const TypeLayout& layout = wanted[*column].layout;
            attribute.storage = layout.storage;
            attribute.column = static_cast<int16_t>(*column);
            attribute.fixed_scale = layout.fixed_scale;
            bool is_null = true;
            const Datum missing = getmissingattr(table, form->attnum, &is_null);
            if (!is_null) attribute.missing = default_constant(missing, layout);
        }
        if (attribute.missing.is_bytes) {
            const Bytes bytes = unpack<Bytes>(attribute.missing.value);
            attribute.missing.value.low = static_cast<int64_t>(block.size());
            block.insert(block.end(), bytes.data, bytes.data + bytes.size);
        }
        memcpy(&block[index * sizeof(Attribute)], &attribute, sizeof(attribute));
    }
}

}  // namespace pg_gpu
