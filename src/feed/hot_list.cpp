// The file has a checksum of the rest, and then the tables as they are in memory. A list that another layout wrote
// fails the checksum. It is never synced, since losing it costs only a cold start.
#include "src/feed/hot_list.h"

#include "src/cache/directory.h"
#include "src/runtime/wanted_tables.h"

extern "C" {
#include "common/hashfn.h"
#include "storage/fd.h"
}

namespace pg_gpu {
namespace {

constexpr const char* kPath = "pg_gpu.hot";
constexpr const char* kNextPath = "pg_gpu.hot.tmp";
constexpr uint64_t kLayout = 1;

uint64_t checksum_of(std::span<const TableColumns> tables) {
    return hash_bytes_extended(reinterpret_cast<const unsigned char*>(tables.data()),
                               static_cast<int>(tables.size_bytes()), kLayout);
}

// Nothing if they are those of a service that has ended.
std::optional<Vector<TableColumns>> cached_tables() {
    Vector<std::pair<uint64_t, TableColumns>> uses;
    {
        const DirectoryLock lock(LW_SHARED);
        if (!directory().is_current()) return std::nullopt;
        directory().for_each_table([&](const CachedTable& table) {
            if (table.live_pages == 0) return;
            TableColumns columns{table.file.database, table.relation, {}};
            for (const CachedColumn& column : table.columns)
                columns.attributes.set(column.key.attribute, column.holders > 0 && !column.is_leaving);
            uses.emplace_back(table.uses.last.load(), columns);
        });
    }
    std::ranges::sort(uses, std::greater(), [](const auto& use) { return use.first; });
    Vector<TableColumns> tables;
    for (size_t i = 0; i < std::min(uses.size(), kMostWantedTables); ++i) tables.push_back(uses[i].second);
    return tables;
}

bool write_list(std::span<const TableColumns> tables) {
    FILE* file = AllocateFile(kNextPath, PG_BINARY_W);
    if (file == nullptr) return false;
    const uint64_t checksum = checksum_of(tables);
    const bool is_written = fwrite(&checksum, sizeof(checksum), 1, file) == 1 &&
                            (tables.empty() || fwrite(tables.data(), tables.size_bytes(), 1, file) == 1);
    return FreeFile(file) == 0 && is_written && rename(kNextPath, kPath) == 0;
}

}  // namespace

void save_hot_list() {
    static std::optional<uint64_t> saved;
    const std::optional<Vector<TableColumns>> tables = cached_tables();
    if (!tables) return;
    uint64_t contents = 0;  // in any order
    for (const TableColumns& table : *tables) contents += checksum_of({&table, 1});
    if (std::exchange(saved, contents) != contents && !write_list(*tables))
        ereport(LOG, errcode_for_file_access(), errmsg("pg_gpu: could not write \"%s\": %m", kPath));
}

void restore_hot_list() {
    FILE* file = AllocateFile(kPath, PG_BINARY_R);
    if (file == nullptr) {
        ereport(LOG, errcode_for_file_access(),
                errmsg("pg_gpu: the cache starts cold: could not open \"%s\": %m", kPath));
        return;
    }
    uint64_t checksum = 0;
    Vector<TableColumns> tables(kMostWantedTables);
    const bool has_checksum = fread(&checksum, sizeof(checksum), 1, file) == 1;
    tables.resize(fread(tables.data(), sizeof(TableColumns), tables.size(), file));
    FreeFile(file);
    if (!has_checksum || checksum != checksum_of(tables)) {
        ereport(LOG, errmsg("pg_gpu: the cache starts cold: \"%s\" is damaged", kPath));
        return;
    }
    for (const TableColumns& table : tables) make_due(table);
}

}  // namespace pg_gpu
