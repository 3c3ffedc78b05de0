#include "src/cache/map_draft.h"

namespace pg_gpu {

void MapDraft::add_column(const CachedTable& table, uint32_t position) {
    columns.push_back({table.columns[position].key.attribute, static_cast<ColumnPosition>(position)});
}

void MapDraft::fill(const CachedTable& table, TupleDesc description, const PositionSet& listed) {
    header.table_id = table.id;
    header.publications = table.publications;
    for (uint32_t position = 0; position < table.columns.size(); ++position) {
        const CachedColumn& column = table.columns[position];
        if (listed.has(position) || column.holders == 0 || column.is_leaving ||
            column.key.attribute > description->natts)
            continue;
        const FormData_pg_attribute* form = TupleDescAttr(description, column.key.attribute - 1);
        if (form->atttypid == column.key.type && form->atttypmod == column.key.typmod) add_column(table, position);
    }
}

const ScanMap* MapDraft::finish() {
    BlockLayout layout;
    layout.add<ScanMap>(1);
    header.residents = layout.add<ScanMap::Resident>(residents.size());
    header.masks = layout.add<PageMask>(masks.size());
    header.runs = layout.add<ScanMap::Run>(streamed.runs.size());
    header.columns = layout.add<ScanMap::Column>(columns.size());
    header.streamed_pages = streamed.pages;
    header.size = layout.size();
    auto* map = new (MemoryContextAllocHuge(CurrentMemoryContext, header.size)) ScanMap(header);
    std::ranges::copy(residents, header.residents.in(map));
    std::ranges::copy(masks, header.masks.in(map));
    std::ranges::copy(streamed.runs, header.runs.in(map));
    std::ranges::copy(columns, header.columns.in(map));
    return map;
}

}  // namespace pg_gpu
