#include "src/compiler/enums.h"

extern "C" {
#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "utils/catcache.h"
#include "utils/inval.h"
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

// A label that this transaction has added is left out, since using it may be an error.
int64_t add_enum_names(ProgramBuilder& builder, Oid type) {
    Vector<std::pair<Oid, std::string_view>> labels;
    size_t name_bytes = 0;
    CatCList* list = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(getBaseType(type)));
    for (int i = 0; i < list->n_members; ++i) {
        const auto* label = as<FormData_pg_enum>(GETSTRUCT(&list->members[i]->tuple));
        if (!EnumUncommitted(label->oid))
            name_bytes += labels.emplace_back(label->oid, pstrdup(NameStr(label->enumlabel))).second.size();
    }
    ReleaseCatCacheList(list);
    std::ranges::sort(labels);

    size_t end = sizeof(EnumNames) + labels.size() * sizeof(EnumNames::Entry);
    const int64_t offset = builder.add_table(end + name_bytes);
    auto* table = builder.table<EnumNames>(offset);
    for (const auto& [label, name] : labels) {
        at_offset<EnumNames::Entry>(table, sizeof(EnumNames))[table->count++] = {label, static_cast<uint32_t>(end),
                                                                                 static_cast<uint32_t>(name.size())};
        end += name.copy(at_offset<char>(table, end), name.size());
    }
    return offset;
}

uint64_t enum_changes() {
    static uint64_t changes = 0;
    if (changes == 0)
        CacheRegisterSyscacheCallback(
            ENUMOID, [](Datum, int, uint32) { ++changes; }, 0);
    return changes = std::max<uint64_t>(changes, 1);
}

}  // namespace pg_gpu
