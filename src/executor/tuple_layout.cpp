#include "src/executor/tuple_layout.h"

#include "src/queue/request.h"

extern "C" {
#include "access/htup_details.h"
}

namespace pg_gpu {

TupleLayout::TupleLayout(TupleDesc table, const ColumnSet& columns) : column_count(columns.size()) {
    for (const ColumnSet::Member& column : columns) {
        attribute_count = std::max<uint32_t>(attribute_count, column.attribute);
        row_bytes += deformed_bytes(column.layout.storage);
    }
    block.resize(attribute_count * sizeof(Attribute));
    for (int index = 0; index < static_cast<int>(attribute_count); ++index) {
        const FormData_pg_attribute* form = TupleDescAttr(table, index);
        Attribute attribute{form->attlen,      alignment_in_bytes(form->attalign),
                            Storage::kInteger, Attribute::kNone,
                            Attribute::kNone,  {absent(null), false}};
        if (const std::optional<uint32_t> column = columns.find(form->attnum)) {
            const TypeLayout& layout = columns[*column].layout;
            attribute.storage = storages[*column] = layout.storage;
            attribute.column = static_cast<int8_t>(*column);
            attribute.fixed_scale = layout.fixed_scale;
            bool is_null = true;
            const Datum missing = getmissingattr(table, form->attnum, &is_null);
            if (!is_null) attribute.missing = {stored_value(missing, layout), holds_bytes(layout.storage)};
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
