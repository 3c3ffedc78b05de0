#include "src/engine/flow.h"

namespace pg_gpu {

void StoredRows::add_numbers(uint32_t* numbers, uint32_t most) {
    columns.push_back({{at_offset<uint8_t>(numbers, 0), 0, most, sizeof(uint32_t)}, {}, {}});
    shapes.push_back(Shape::integers(0, most));
}

StoredRows StoredRows::slice(uint32_t first, uint32_t count) const {
    StoredRows part{count, columns, shapes};
    for (Column& column : part.columns) {
        for (Plane* plane : {&column.low, &column.high, &column.tag}) plane->data += size_t{first} * plane->width;
    }
    return part;
}

const Term* StoredRows::gather(size_t column, const Term* row) const {
    const Shape& shape = shapes[column];
    if (shape.tag.most == 0 && shape.high.least == 0 && shape.high.most == 0)
        return table_term(op<gather_integer>, {row}, shape.absent_with(row->shape), columns[column].low);
    return table_term(op<gather_cell>, {row}, shape.absent_with(row->shape), columns[column]);
}

const Term* ColumnTerms::operator[](ColumnId column) const {
    const auto found =
        std::find_if(entries_.rbegin(), entries_.rend(), [&](const auto& entry) { return entry.first == column; });
    if (found == entries_.rend()) elog(ERROR, "pg_gpu: no step of the query has column %d", column);
    return found->second;
}

Terms ColumnTerms::of(std::span<const ColumnId> columns) const {
    Terms terms;
    for (const ColumnId column : columns) terms.push_back((*this)[column]);
    return terms;
}

const Term* Flow::position() const {
    return directive_term(kPosition,
                          Shape::integers(0, stored != nullptr ? stored->rows : int64_t{tiles.count} * kTileRows));
}

const Term* Flow::ordinal() const { return directive_term(kOrdinal, Shape::integers(0, rows)); }

}  // namespace pg_gpu
