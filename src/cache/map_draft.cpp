#include "src/cache/map_draft.h"

namespace pg_gpu {

MapDraft::MapDraft(Oid relation, BlockNumber end_block) : tables(1) {
    header.end_block = end_block;
    tables.front().relation = relation;
}

void MapDraft::append(const ScanMap& map) {
    const BlockNumber offset = header.end_block;
    if (map.end_block > MaxBlockNumber - offset) {
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the partitions of one GpuScan have grown beyond 32 TB"), errhint("Plan the statement again."));
    }
    header.has_outputs = (tables.empty() || header.has_outputs) && (map.has_outputs || map.residents.count == 0);
    header.end_block += map.end_block;
    for (ScanMap::Resident resident : map[map.residents]) {
        if (resident.use.mask != SegmentUse::kAllPages) resident.use.mask += masks.size();
        resident.use.table = tables.size();
        resident.use.block_offset = offset;
        resident.first_block += offset;
        resident.last_block += offset;
        residents.push_back(resident);
    }
    for (const ScanMap::Run& run : map[map.runs]) {
        streamed.runs.push_back({offset + run.first, run.count, streamed.pages});
        streamed.pages += run.count;
    }
    ScanMap::Table& table = tables.emplace_back(map[map.tables].front());
    table.first_block = offset;
    table.first_column = columns.size();
    std::ranges::copy(map[map.masks], std::back_inserter(masks));
    std::ranges::copy(map[map.columns], std::back_inserter(columns));
}

void MapDraft::add_column(const CachedTable& table, uint32_t position) {
    ++tables.back().column_count;
    columns.push_back({table.columns[position].key.attribute, static_cast<ColumnPosition>(position)});
}

void MapDraft::fill(const CachedTable& table, TupleDesc description, const PositionSet& listed) {
    tables.back().cached_id = table.id;
    tables.back().publications = table.publications;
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
    header.tables = layout.add<ScanMap::Table>(tables.size());
    header.columns = layout.add<ScanMap::Column>(columns.size());
    header.streamed_pages = streamed.pages;
    header.size = layout.size();
    auto* map = new (MemoryContextAllocHuge(CurrentMemoryContext, header.size)) ScanMap(header);
    std::ranges::copy(residents, header.residents.in(map));
    std::ranges::copy(masks, header.masks.in(map));
    std::ranges::copy(streamed.runs, header.runs.in(map));
    std::ranges::copy(tables, header.tables.in(map));
    std::ranges::copy(columns, header.columns.in(map));
    return map;
}

}  // namespace pg_gpu
