#include "src/compiler/enums.h"

extern "C" {
#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace pg_gpu {

int64_t add_enum_ranks(ProgramBuilder& builder, Oid type) {
    Vector<std::pair<float, Oid>> labels{{0, InvalidOid}};  // so that the table is never empty
    CatCList* list = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(getBaseType(type)));
    for (int i = 0; i < list->n_members; ++i) {
        const auto* label = as<FormData_pg_enum>(GETSTRUCT(&list->members[i]->tuple));
        labels.emplace_back(label->enumsortorder, label->oid);
    }
    ReleaseCatCacheList(list);
    std::sort(labels.begin(), labels.end());

    const int64_t offset = builder.add_table(sizeof(EnumRanks) + labels.size() * sizeof(EnumRanks::Entry));
    builder.table<EnumRanks>(offset)->count = static_cast<uint32_t>(labels.size());
    const std::span entries(builder.table<EnumRanks::Entry>(offset + int64_t{sizeof(EnumRanks)}), labels.size());
    for (uint32_t rank = 0; rank < labels.size(); ++rank) entries[rank] = {labels[rank].second, rank};
    std::sort(entries.begin(), entries.end(), [](auto a, auto b) { return a.label < b.label; });
    return offset;
}

}  // namespace pg_gpu
